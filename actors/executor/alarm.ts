import type { Clock } from '../runtime/clock.ts';

/** A sleep that can be cut short. A ring while nobody sleeps cuts the next sleep short, so no news is missed. */
export class Alarm {
  #bell = new AbortController();

  // With no reason given, every call would make an exception and its stack trace.
  readonly ring = () => this.#bell.abort('rung');

  async sleep(ms: number, clock: Clock, signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', this.ring);
    if (!signal.aborted) await clock.sleep(ms, this.#bell.signal);
    signal.removeEventListener('abort', this.ring);
    if (this.#bell.signal.aborted) this.#bell = new AbortController();
  }
}
