import { z } from 'zod';

export const Contender = z.enum(['ebb', 'karpenter']);
export type Contender = z.infer<typeof Contender>;

/** One contender's run. Costs are dollars an hour, and times are seconds from its start. */
export const Result = z.object({
  contender: Contender,
  title: z.string(),
  /** Runs are compared only if these are equal. */
  conditions: z.string(),
  lowerBound: z.number().optional(),
  pods: z.number(),
  settled: z.boolean(),
  lastChangeAt: z.number(),
  launched: z.number(),
  launchedThenRemoved: z.number(),
  originalsLeft: z.number(),
  evictions: z.number(),
  strandedPods: z.number(),
  pendingPodSeconds: z.number(),
  outages: z.number(),
  leastReadyShare: z.number(),
  overBudgetSeconds: z.number(),
  cpuSeconds: z.number(),
  peakMib: z.number(),
  curve: z.array(z.object({ at: z.number(), cost: z.number(), nodes: z.number(), evictions: z.number() })).min(1),
});
export type Result = z.infer<typeof Result>;

export const lastOf = ({ curve }: Result) => curve.at(-1)!;

/** How far runs can be compared: one that has settled is taken to stay as it is, and any other ends where it ends. */
export function horizonOf(results: Result[]): number {
  const cutShort = results.filter(({ settled }) => !settled).map((result) => lastOf(result).at);
  return Math.min(Math.max(...results.map((result) => lastOf(result).at)), ...cutShort);
}

/** Dollars paid in the first `seconds`. */
export const spent = ({ curve }: Result, seconds: number) =>
  curve.reduce((total, { at, cost }, index) => {
    const until = Math.min(curve[index + 1]?.at ?? seconds, seconds);
    return total + (cost * Math.max(0, until - at)) / 3600;
  }, 0);

/** When the cost fell to `target` for good. */
export const secondsTo = ({ curve }: Result, target: number): number | undefined =>
  curve[curve.findLastIndex(({ cost }) => cost > target) + 1]?.at;
