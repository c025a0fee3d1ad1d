import { setImmediate } from 'node:timers/promises';
import type { Clock } from '../../actors/runtime/clock.ts';

type Timer = { until: number; wake?: () => void };

/** Resolves once no promise has anything left to do, without a turn of the event loop. */
const microtasksDone = () => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/** Time that moves only when told to. */
export class VirtualClock implements Clock {
  #now: number;
  /** The next is last. Equals go in the order that they were set. */
  readonly #timers: Timer[] = [];

  constructor(start = Date.parse('2026-01-05T12:00:00Z')) {
    this.#now = start;
  }

  now = () => this.#now;
  jitter = () => 0.5;

  /** Returns the way to cancel it. */
  after(ms: number, wake: () => void): () => void {
    const timer: Timer = { until: this.#now + Math.max(0, ms), wake };
    this.#timers.splice(this.#timers.findLastIndex(({ until }) => until > timer.until) + 1, 0, timer);
    return () => (timer.wake = undefined);
  }

  sleep = (ms: number, signal?: AbortSignal) =>
    new Promise<void>((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = () => {
        cancel();
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const cancel = this.after(ms, wake);
      signal?.addEventListener('abort', wake);
    });

  /** Wakes sleepers in order, each with a turn of the event loop to go back to sleep. Real I/O is not waited for. */
  advance = (ms: number) => this.#advance(ms, setImmediate);

  /** The same, and several times faster, for code that waits for nothing but this clock. */
  rush = (ms: number) => this.#advance(ms, microtasksDone);

  async #advance(ms: number, turn: () => Promise<unknown>): Promise<void> {
    const end = this.#now + ms;
    await turn();
    while ((this.#timers.at(-1)?.until ?? Infinity) <= end) {
      const { until, wake } = this.#timers.pop()!;
      if (!wake) continue;
      this.#now = until;
      wake();
      await turn();
    }
    this.#now = end;
  }
}
