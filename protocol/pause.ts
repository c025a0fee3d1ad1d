// Orders to hold still. They are stored in ebb's ConfigMap, so this format must stay readable by every later release.
import { z } from 'zod';
import { Reason, type Blocker } from './command.ts';

export const MOST_PAUSES = 500;
export const MOST_PAUSE_MESSAGE = 200;

export const Pause = z.object({
  /** Absent for the whole cluster. */
  pool: z.string().max(300).optional(),
  /** Holds only the nodes that would go for this reason. */
  only: Reason.optional(),
  /** Who gave it: somebody with the cluster's credentials, an operator through NATS, or ebb itself. */
  by: z.enum(['user', 'fleet', 'ebb']),
  since: z.iso.datetime(),
  message: z.string().max(MOST_PAUSE_MESSAGE).optional(),
});
export type Pause = z.infer<typeof Pause>;

export const Pauses = z.object({
  version: z.literal(1),
  active: z.array(Pause).max(MOST_PAUSES),
  /** When one of ebb's own was last lifted, so that what led to it does not lead to another. */
  resumedAt: z.iso.datetime().optional(),
});
export type Pauses = z.infer<typeof Pauses>;

export const NO_PAUSES: Pauses = { version: 1, active: [] };

/** The first that holds a node of `pool`. With no `reason`, only those that hold it for every reason count. */
export const pauseOn = ({ active }: Pauses, pool: string | undefined, reason?: Reason) =>
  active.find((one) => (one.pool === undefined || one.pool === pool) && (one.only ?? reason) === reason);

export function describePause({ pool, only, by, since, message }: Pause): string {
  const scope = pool === undefined ? 'the cluster' : `pool ${pool}`;
  const how = { user: 'paused', fleet: 'paused with the fleet', ebb: 'halted by ebb' }[by];
  const when = since.replace(/\.\d+/, '');
  return `${scope} is ${how}${only ? ` for ${only} nodes` : ''} since ${when}${message ? `: ${message}` : ''}`;
}

export function pauseVeto(pauses: Pauses, pool: string | undefined, reason: Reason): Blocker | undefined {
  const pause = pauseOn(pauses, pool, reason);
  return pause && { code: 'paused', message: describePause(pause), ...(pause.pool && { object: pause.pool }) };
}

/** What `ebb resume` lifts: a pool's pauses, or else those of the whole cluster and every halt of ebb's own. */
export const isResumedBy = (pool: string | undefined) => (pause: Pause) =>
  pause.pool === pool || (pool === undefined && pause.by === 'ebb');

/** Asks an executor to store or lift a pause, for an operator who has no credentials for its cluster. */
export const PauseOrder = z.object({
  cluster: z.string(),
  id: z.string().max(64),
  pool: Pause.shape.pool,
  pause: z.object({ message: Pause.shape.message }).optional(),
  /** The `since` of each pause to lift. Naming them keeps a replayed order from lifting a later one. */
  lift: z.array(Pause.shape.since).max(MOST_PAUSES).optional(),
});
export type PauseOrder = z.infer<typeof PauseOrder>;

export const PauseAnswer = z.object({
  cluster: z.string(),
  /** The order's. */
  id: z.string(),
  /** `done` only once the cluster has stored it. */
  outcome: z.enum(['done', 'no-such-pool', 'dry-run', 'failed']),
  message: z.string().optional(),
  /** All that hold now. */
  active: z.array(Pause),
});
export type PauseAnswer = z.infer<typeof PauseAnswer>;
