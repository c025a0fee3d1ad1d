import type { Clock } from './clock.ts';

/** Doubles with each failure in a row, with jitter so that those who failed together do not return together. */
export const backoffMs = (clock: Clock, failures: number, firstMs: number, mostMs: number): number =>
  Math.min(mostMs, firstMs * 2 ** (failures - 1)) * (0.75 + clock.jitter() / 4);
