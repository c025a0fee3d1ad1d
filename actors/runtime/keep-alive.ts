import { backoffMs } from './backoff.ts';
import type { Clock } from './clock.ts';

/** After running for this long, a failure counts as a first one. */
const SETTLED_MS = 60_000;

/** Runs `work` again whenever it ends, until `signal` aborts. */
export async function keepAlive(
  work: () => Promise<void>,
  { clock, signal, onFailure }: { clock: Clock; signal: AbortSignal; onFailure: (error: Error) => void },
): Promise<void> {
  let failures = 0;
  while (!signal.aborted) {
    const startedAt = clock.now();
    try {
      await work();
      if (!signal.aborted) throw new Error('it ended unasked');
    } catch (error) {
      onFailure(error as Error);
    }
    failures = clock.now() - startedAt > SETTLED_MS ? 1 : failures + 1;
    await clock.sleep(backoffMs(clock, failures, 250, 30_000), signal);
  }
}
