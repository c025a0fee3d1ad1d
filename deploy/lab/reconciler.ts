import { hasStatus, Unreachable } from '../../actors/kubernetes/errors.ts';

const RETRY_MS = 250;

/** Brings one key's object a step nearer to what it should be. May return how soon to look again. */
export type Reconcile = (key: string) => Promise<number | void>;

/** A race with another writer, or an API server that is away or has only just come back. */
const willPass = (error: unknown) =>
  error instanceof Unreachable || hasStatus(error, 403, 404, 409, 429, 500, 503, 504);

/** Runs `reconcile` for each key that is touched, never twice at once for one key. */
export class Reconciler {
  readonly #reconcile: Reconcile;
  readonly #onError: (error: unknown) => void;
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #touchedMeanwhile = new Set<string>();
  #paused = true;

  constructor(reconcile: Reconcile, onError: (error: unknown) => void) {
    this.#reconcile = reconcile;
    this.#onError = onError;
  }

  touch(key: string, afterMs = 0): void {
    if (this.#paused) return;
    if (this.#running.has(key)) return void this.#touchedMeanwhile.add(key);
    clearTimeout(this.#timers.get(key));
    const start = () => {
      this.#timers.delete(key);
      this.#running.set(key, this.#run(key));
    };
    // Node would run a longer timer at once.
    this.#timers.set(key, setTimeout(start, Math.min(afterMs, 2 ** 31 - 1)));
  }

  resume(keys: string[]): void {
    this.#paused = false;
    for (const key of keys) this.touch(key);
  }

  /** Resolves once no write of ours is under way. */
  async pause(): Promise<void> {
    this.#paused = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
    await Promise.all(this.#running.values());
  }

  async #run(key: string): Promise<void> {
    const againInMs = await this.#reconcile(key).catch((error: unknown) =>
      willPass(error) ? RETRY_MS : this.#onError(error),
    );
    this.#running.delete(key);
    if (this.#touchedMeanwhile.delete(key)) this.touch(key);
    else if (againInMs !== undefined) this.touch(key, againInMs);
  }
}
