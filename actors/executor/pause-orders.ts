// Stores the pauses that operators give through NATS. It needs neither the Lease nor a snapshot, since a pause is
// most wanted when something is wrong.
import { isResumedBy, type Pause, type PauseAnswer, type PauseOrder } from '../../protocol/pause.ts';
import { subjects } from '../../protocol/subjects.ts';
import type { KubeClient } from '../kubernetes/client.ts';
import { addPause, liftPauses } from '../kubernetes/pauses.ts';
import type { ActorOptions } from '../runtime/clusters.ts';

/** Each order costs the API server a few calls. */
const LEAST_BETWEEN_MS = 100;

type Options = ActorOptions & {
  kube: KubeClient;
  namespace: string;
  dryRun: boolean;
  hasPool: (name: string) => Promise<boolean>;
};
type Result = Omit<PauseAnswer, 'cluster' | 'id'>;

const failed = ({ message }: Error): Result => ({ outcome: 'failed', message, active: [] });

export async function takePauseOrders(options: Options): Promise<void> {
  const { bus, cluster, clock, signal } = options;
  let last: PauseAnswer | undefined;
  for await (const order of bus.subscribe(subjects.pauseOrders(cluster), { signal, limit: 16 })) {
    // An order is sent until it is answered, and on a slow API server its copies would hold up the next.
    if (last?.id === order.id && last.outcome !== 'failed') {
      bus.publish(subjects.pauseAnswers(cluster), last);
      continue;
    }
    const result = await carryOut(order, options).catch(failed);
    bus.publish(subjects.pauseAnswers(cluster), (last = { cluster, id: order.id, ...result }));
    await clock.sleep(LEAST_BETWEEN_MS, signal);
  }
}

async function carryOut({ pool, pause, lift = [] }: PauseOrder, options: Options): Promise<Result> {
  const { kube, namespace, clock, log, dryRun, hasPool } = options;
  if (dryRun) return { outcome: 'dry-run', active: [] };
  if (pause) {
    if (pool !== undefined && !(await hasPool(pool))) return { outcome: 'no-such-pool', active: [] };
    const since = new Date(clock.now()).toISOString();
    return { outcome: 'done', active: await addPause(kube, namespace, { pool, by: 'fleet', since, ...pause }) };
  }
  // What was given with the cluster's own credentials takes those to lift.
  const isMeant = (one: Pause) => one.by !== 'user' && isResumedBy(pool)(one) && lift.includes(one.since);
  const { lifted, active } = await liftPauses(kube, namespace, isMeant, clock.now());
  if (lifted.length > 0) log.info({ pool }, 'an operator lifted a pause through NATS');
  return { outcome: 'done', active };
}
