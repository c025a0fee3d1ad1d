// What each role runs for a cluster, and what its clusters share. A process imports only its own role.
import type { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Role } from '../../protocol/events.ts';
import type { Connection } from '../kubernetes/client.ts';
import type { Assignment } from './assignment.ts';
import type { Actor, ActorOptions } from './clusters.ts';
import { CROWD } from './footprint.ts';
import { inTurn } from './in-turn.ts';
import { scoped } from './scope.ts';

/** `updates` emits `update` each time the supervisor has changed the assignment. */
export const ROLES: Record<Role, (assignment: Assignment, updates: EventEmitter) => Promise<Actor>> = {
  async ingest(assignment, updates) {
    const [{ namespace, dryRun }, { catalog }] = [assignment, assignment.settings!];
    const { runIngest } = await import('../ingest/index.ts');
    const { policyOf } = await import('../../protocol/config.ts');
    const isCrowded = () => assignment.clusters.size > CROWD;
    return connected(assignment, updates, async (options) => {
      await inTurn();
      const latestPolicy = () => ({ ...policyOf(assignment.settings!.config, options.cluster), dryRun });
      return runIngest({ ...options, namespace, catalog, policy: latestPolicy(), latestPolicy, isCrowded });
    });
  },

  async selectors({ workers }) {
    const threads = new (await import('../../workers/threads.ts')).Threads(workers);
    const { runSelectors } = await import('../selectors/index.ts');
    return (options) => runSelectors({ ...options, threads });
  },

  async executor(assignment, updates) {
    const { namespace, dryRun, identity } = assignment;
    const { Threads, poolOf } = await import('../../workers/threads.ts');
    const threads = new Threads(1);
    const poolFor = ({ signal }: ActorOptions) => poolOf(threads.seat('brief', signal));
    // Two names may lead to one cluster, and their executors must not take each other's Lease for their own.
    const identityIn = ({ cluster }: ActorOptions) => `${identity}/${cluster}`;
    const { runExecutor } = await import('../executor/index.ts');
    const { recordingEvents } = await import('../executor/kube-events.ts');
    return connected(assignment, updates, (options) =>
      recordingEvents(options, (recordEvent) =>
        runExecutor({
          ...options,
          pool: poolFor(options),
          namespace,
          dryRun,
          identity: identityIn(options),
          recordEvent,
        }),
      ),
    );
  },

  async monitor() {
    const { runMonitor } = await import('../monitor/index.ts');
    const relay = new (await import('../monitor/relay.ts')).Relay();
    return async (options) => {
      await Promise.all([runMonitor(options), relay.serve(options)]);
    };
  },
};

/** New credentials are taken up in place. A new server is another cluster, so the actor starts afresh. */
function connected(
  assignment: Assignment,
  updates: EventEmitter,
  actor: (options: ActorOptions & { kube: Connection }) => Promise<void>,
): Actor {
  return async (options) => {
    const { clientFor } = await import('../kubernetes/client.ts');
    const latest = () => assignment.clusters.get(options.cluster);
    for (let context = latest(); context && !options.signal.aborted; context = latest()) {
      const kube = clientFor(context, options.clock);
      const moved = new AbortController();
      let known = context;
      const follow = () => {
        const next = latest() ?? known;
        if (next.cluster.server !== known.cluster.server) moved.abort();
        else if (!isDeepStrictEqual(next, known)) kube.renew((known = next));
      };
      updates.on('update', follow);
      await scoped(
        (signal) => actor({ ...options, kube, signal }),
        AbortSignal.any([options.signal, moved.signal]),
      ).finally(() => {
        updates.off('update', follow);
        kube.close();
      });
      if (!moved.signal.aborted) return;
    }
  };
}
