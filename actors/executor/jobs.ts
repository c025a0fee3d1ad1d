// Slow work runs beside the loop, one job for each key, so that no node waits for another's API call.
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';

const RETRY = { firstMs: 250, mostMs: 10_000 };
/** A busy cluster always has a new question. Resting after each answer leaves the CPU to others, and lets work gather. */
const REST = { factor: 3, mostMs: 300 };
const FORGET_MS = 60_000;
/** How many calls of one bulk chore are in flight at once, so that it leaves the API server room for the rest. */
export const WIDTH = 16;

type Options = { clock: Clock; log: Log; signal: AbortSignal; onEnd: () => void };

export class Jobs {
  readonly #options: Options;
  readonly #running = new Map<string, Promise<void>>();
  readonly #failed = new Map<string, { failures: number; retryAt: number }>();
  readonly #lastStamp = new Map<string, string>();

  constructor(options: Options) {
    this.#options = options;
  }

  isFree(key: string): boolean {
    return !this.#running.has(key) && this.#options.clock.now() >= (this.#failed.get(key)?.retryAt ?? 0);
  }

  count(prefix: string): number {
    return [...this.#running.keys()].filter((key) => key.startsWith(prefix)).length;
  }

  /** Does nothing while the key is busy or backing off. A job that fails is run again only if the loop still asks. */
  run(key: string, work: () => Promise<unknown>): void {
    if (!this.isFree(key) || this.#options.signal.aborted) return;
    const job = work()
      .then(
        () => void this.#failed.delete(key),
        (error: Error) => this.#fail(key, error),
      )
      .finally(() => {
        this.#running.delete(key);
        this.#options.onEnd();
      });
    this.#running.set(key, job);
  }

  /** For a question whose answer cannot change until `stamp` does. */
  ask(key: string, stamp: string, work: () => Promise<unknown>): void {
    if (!this.isFree(key) || this.#lastStamp.get(key) === stamp) return;
    this.#lastStamp.set(key, stamp);
    const { clock, signal } = this.#options;
    this.run(key, async () => {
      const began = clock.now();
      await work();
      await clock.sleep(Math.min(REST.mostMs, REST.factor * (clock.now() - began)), signal);
    });
  }

  async settled(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  #fail(key: string, error: Error): void {
    const { clock, log, signal } = this.#options;
    if (signal.aborted) return;
    const now = clock.now();
    for (const [other, { retryAt }] of this.#failed) if (now - retryAt > FORGET_MS) this.#failed.delete(other);
    const failures = (this.#failed.get(key)?.failures ?? 0) + 1;
    this.#failed.set(key, { failures, retryAt: now + Math.min(RETRY.mostMs, RETRY.firstMs * 2 ** (failures - 1)) });
    log.warn({ job: key }, error.message);
  }
}

/** Runs `work` on every item, a few at a time. One failure stops no other item; the first is thrown at the end. */
export async function inParallel<Item>(items: Item[], width: number, work: (item: Item) => Promise<unknown>) {
  const queue = items.values();
  const failures: unknown[] = [];
  const lane = async () => {
    for (const item of queue) await work(item).catch((error: unknown) => failures.push(error));
  };
  await Promise.all(Array.from({ length: width }, lane));
  if (failures.length > 0) throw failures[0];
}
