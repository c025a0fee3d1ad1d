import { setMaxListeners } from 'node:events';

/** One of ebb's processes. All that reaches it passes through here, so it can die or hang between any two steps. */
export class Process {
  readonly role;
  readonly name;
  readonly stop = new AbortController();
  dead = false;
  /** When the latest snapshot update to reach it was sent. */
  heardAt = -Infinity;
  /** When it sent the last write of the Lease that worked. */
  renewedAt = -Infinity;
  readonly #time;
  /** While it hangs, what it has yet to hear. */
  #held;

  constructor(role, name, time) {
    [this.role, this.name, this.#time] = [role, name, time];
    setMaxListeners(0, this.stop.signal);
  }

  readonly clock = {
    now: () => this.#time.now(),
    jitter: () => this.#time.jitter(),
    sleep: (ms, signal) => new Promise((resolve) => this.#time.sleep(ms, signal).then(() => this.deliver(resolve))),
  };

  deliver(news) {
    if (this.#held) this.#held.push(news);
    else if (!this.dead) news();
  }

  after = (ms, news) => this.#time.after(ms, () => this.deliver(news));

  hang(ms) {
    if (this.#held) return;
    const held = (this.#held = []);
    this.#time.after(ms, () => {
      this.#held = undefined;
      for (const news of held) this.deliver(news);
    });
  }
}
