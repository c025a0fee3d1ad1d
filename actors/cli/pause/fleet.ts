// Pauses through NATS: each cluster's executor stores the pause, and answers once it has.
import { randomUUID } from 'node:crypto';
import { BadInput, Failure } from '../../../protocol/errors.ts';
import type { PauseAnswer, PauseOrder } from '../../../protocol/pause.ts';
import { EVERY_CLUSTER, REPORT_MS, subjects, type Subject } from '../../../protocol/subjects.ts';
import type { Bus } from '../../runtime/bus.ts';
import { systemClock as clock } from '../../runtime/clock.ts';
import { every } from '../../runtime/every.ts';
import { scoped } from '../../runtime/scope.ts';
import type { PauseFlags } from '../flags.ts';
import { findServers, using } from '../servers.ts';
import { failure, type Outcome, type Request } from './request.ts';

/** Every actor that is alive speaks in this time, so the fleet is found even with no monitor. */
const DISCOVERY_MS = 1.5 * REPORT_MS;
const [RESEND_MS, PATIENCE_MS] = [500, 8000];

export async function throughNats(request: Request, flags: PauseFlags): Promise<Outcome[]> {
  const asked = findServers(flags).map((server) =>
    using(server, (bus) => requestOfAll(bus, request, server.clusters)).catch((error: Error) => {
      if (!server.clusters || error instanceof BadInput) throw error;
      return server.clusters.map((cluster) => failure(cluster)(error));
    }),
  );
  return (await Promise.all(asked)).flat();
}

/** Each cluster is asked the moment that it is known of. With no `clusters`, those are all that anybody speaks of. */
async function requestOfAll(bus: Bus, request: Request, clusters?: string[]): Promise<Outcome[]> {
  const outcomes = new Map<string, Promise<Outcome>>();
  const include = (cluster: string) => {
    if (!outcomes.has(cluster)) outcomes.set(cluster, requestOf(bus, cluster, request).catch(failure(cluster)));
  };
  if (clusters) clusters.forEach(include);
  else await discover(bus, include);
  return Promise.all(outcomes.values());
}

function discover(bus: Bus, onCluster: (cluster: string) => void): Promise<void> {
  return scoped(async (signal) => {
    const hear = async <Body extends { cluster: string }>(subject: Subject<Body>) => {
      for await (const { cluster } of bus.subscribe(subject, { signal, limit: 8192 })) onCluster(cluster);
    };
    void hear(subjects.status(EVERY_CLUSTER));
    void hear(subjects.health(EVERY_CLUSTER));
    bus.publish(subjects.statusWanted(), {});
    await clock.sleep(DISCOVERY_MS);
  });
}

async function requestOf(bus: Bus, cluster: string, { action, pool, message }: Request): Promise<Outcome> {
  if (action === 'pause') return send(bus, { cluster, pool, pause: { message } });
  const before = await send(bus, { cluster, pool });
  if (before.outcome !== 'done') return before;
  const after = await send(bus, { cluster, pool, lift: before.active.map(({ since }) => since) });
  const remaining = new Set(after.active.map((pause) => JSON.stringify(pause)));
  return { ...after, lifted: before.active.filter((pause) => !remaining.has(JSON.stringify(pause))) };
}

/** Sends until the order is done. A dry run beside a live executor must not answer for it, so that answer waits. */
function send(bus: Bus, order: Omit<PauseOrder, 'id'>): Promise<Outcome> {
  const id = randomUUID();
  return scoped(async (signal) => {
    const answers = bus.subscribe(subjects.pauseAnswers(order.cluster), { signal });
    void every(RESEND_MS, clock, signal, () => bus.publish(subjects.pauseOrders(order.cluster), { ...order, id }));
    let best: PauseAnswer | undefined;
    for await (const answer of answers) {
      if (answer.id !== id) continue;
      if (best?.outcome !== 'failed' || answer.outcome !== 'dry-run') best = answer;
      if (answer.outcome === 'done' || answer.outcome === 'no-such-pool') break;
    }
    if (best) return best;
    throw new Failure("no executor answered. It may be down or cut off, or these NATS credentials not an operator's.");
  }, AbortSignal.timeout(PATIENCE_MS));
}
