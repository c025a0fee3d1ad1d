import { setImmediate } from 'node:timers/promises';
import type { Clock } from '../../actors/runtime/clock.ts';

/** Time that moves only when told to. */
export class VirtualClock implements Clock {
  #now: number;
  readonly #sleepers = new Set<{ until: number; wake(): void }>();

  constructor(start = Date.parse('2026-01-05T12:00:00Z')) {
    this.#now = start;
  }

  now = () => this.#now;

  sleep = (ms: number, signal?: AbortSignal) =>
    new Promise<void>((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = () => {
        this.#sleepers.delete(sleeper);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const sleeper = { until: this.#now + Math.max(0, ms), wake };
      this.#sleepers.add(sleeper);
      signal?.addEventListener('abort', wake);
    });

  /** Wakes sleepers in order, each with a turn of the event loop to go back to sleep. Real I/O is not waited for. */
  async advance(ms: number): Promise<void> {
    const end = this.#now + ms;
    for (;;) {
      await setImmediate();
      const [next] = [...this.#sleepers].sort((a, b) => a.until - b.until);
      if (!next || next.until > end) break;
      this.#now = next.until;
      next.wake();
    }
    this.#now = end;
  }
}
