// Kubernetes Events, so that `kubectl describe` tells what ebb does with a node or pod. No work ever waits for one.
import { hostname } from 'node:os';
import type { PodFact } from '../../protocol/cluster/facts.ts';
import { hasStatus, type KubeClient } from '../kubernetes/client.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import { Mailbox } from '../runtime/mailbox.ts';
import { podTarget } from './api.ts';

/** Five a second, and what would wait over 100 s is dropped: Events share etcd with everything else. */
const [LEAST_BETWEEN_MS, MOST_QUEUED] = [200, 500];
const FORBIDDEN_MS = 600_000;
/** At a stop, the nodes that were given back are still worth telling of. */
const LAST_WORDS_MS = 1500;
/** The API server's limit. */
const MOST_NOTE_BYTES = 1024;

/** The type of each, and the `action` that the API requires. */
const REASONS = {
  RemovalPlanned: { type: 'Normal', action: 'Admit' },
  Draining: { type: 'Normal', action: 'Taint' },
  Drained: { type: 'Normal', action: 'Delete' },
  RemovalCancelled: { type: 'Warning', action: 'Untaint' },
  RemovalBlocked: { type: 'Normal', action: 'Keep' },
  Evicted: { type: 'Normal', action: 'Evict' },
  Surging: { type: 'Normal', action: 'Surge' },
  BlocksRemoval: { type: 'Normal', action: 'Keep' },
};

/** A node goes by its name. */
export type KubeEvent = { about: string | PodFact; reason: keyof typeof REASONS; note: string };
export type RecordEvent = (event: KubeEvent) => void;

type Options = { kube: KubeClient; clock: Clock; log: Log };

/** Sends what `work` records, for as long as it runs and a moment longer. */
export async function recordingEvents(options: Options, work: (record: RecordEvent) => Promise<void>): Promise<void> {
  const { clock } = options;
  const [queue, over] = [new Mailbox<Manifest>(MOST_QUEUED), new AbortController()];
  const sent = send(queue, options, over.signal);
  try {
    await work((event) => void queue.put(manifestOf(event, clock.now())));
  } finally {
    queue.end();
    await Promise.race([sent, clock.sleep(LAST_WORDS_MS, over.signal)]);
    over.abort();
  }
}

async function send(queue: Mailbox<Manifest>, { kube, clock, log }: Options, signal: AbortSignal): Promise<void> {
  let silentUntil = -Infinity;
  for await (const event of queue) {
    if (signal.aborted) return;
    if (clock.now() < silentUntil) continue;
    const events = { apiVersion: event.apiVersion, plural: 'events', namespace: event.metadata.namespace };
    await kube.create(events, event, { signal }).catch((error: Error) => {
      // A namespace that is being deleted forbids Events too, but says nothing of the others.
      if (!hasStatus(error, 403) || error.causes.length > 0) return log.debug(`lost an Event: ${error.message}`);
      silentUntil = clock.now() + FORBIDDEN_MS;
      log.warn(`records no Events for 10 minutes: ${error.message}`);
    });
    await clock.sleep(LEAST_BETWEEN_MS, signal);
  }
}

type Manifest = ReturnType<typeof manifestOf>;

function manifestOf({ about, reason, note }: KubeEvent, now: number) {
  // The kubelet gives a node's name as its UID, and kubectl looks for that.
  const regarding =
    typeof about === 'string'
      ? { kind: 'Node', name: about, uid: about, namespace: undefined }
      : { kind: 'Pod', name: podTarget(about).name, uid: about.uid, namespace: about.shape.namespace };
  return {
    apiVersion: 'events.k8s.io/v1',
    kind: 'Event',
    metadata: { generateName: 'ebb-', namespace: regarding.namespace ?? 'default' },
    eventTime: new Date(now).toISOString().replace('Z', '000Z'),
    reportingController: 'kube-ebb.io/executor',
    reportingInstance: hostname().slice(0, 128),
    regarding: { apiVersion: 'v1', ...regarding },
    reason,
    ...REASONS[reason],
    note: note.slice(0, new TextEncoder().encodeInto(note, new Uint8Array(MOST_NOTE_BYTES)).read),
  };
}
