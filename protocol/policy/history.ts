// What the controls need to know of ebb's own past. It is part of the memory in ebb's ConfigMap, so this format must stay
// readable by every later release. Of two entries for one key, the later counts.
import { z } from 'zod';

const Entry = z.object({ at: z.number() });

/** How far a pool has come with a staged drift. */
export const StagedDrift = Entry.extend({
  began: z.number(),
  /** These two tell this drift from the next: a digest of the pool's template, and when a node last drifted. */
  template: z.number(),
  driftedAt: z.number(),
  phase: z.enum(['canary', 'rolling', 'done']),
  canary: z.object({ name: z.string(), uid: z.string() }).optional(),
  soakEnds: z.number().optional(),
});
export type StagedDrift = z.infer<typeof StagedDrift>;

export const History = z.object({
  /** What counts against a pool's rates until an hour after `at`. */
  charges: z.record(z.string(), Entry.extend({ pool: z.string(), nodes: z.number(), evictions: z.number() })),
  /** When each workload last had a pod evicted, by its UID. */
  moved: z.record(z.string(), Entry),
  /** The same, of Ready pods that a staged drift evicted. */
  watched: z.record(z.string(), Entry),
  /** Nodes whose Jobs outlasted the deadline, by UID. */
  outwaited: z.record(z.string(), Entry),
  /** By pool. */
  drifts: z.record(z.string(), StagedDrift),
});
export type History = z.infer<typeof History>;

/** Where a cluster stands in a staged drift. */
export const StageReport = z.object({
  cluster: z.string().max(1000),
  state: z.enum(['settled', 'canary', 'rolling', 'halted']),
  message: z.string().max(500),
});
export type StageReport = z.infer<typeof StageReport>;
