import type { Clock } from './clock.ts';

/** Calls `work` now and after each `ms`, until `signal` aborts. */
export async function every(ms: number, clock: Clock, signal: AbortSignal, work: () => unknown): Promise<void> {
  while (!signal.aborted) {
    work();
    await clock.sleep(ms, signal);
  }
}
