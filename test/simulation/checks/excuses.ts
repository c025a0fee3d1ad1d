// No controller can act on what it has had no way to learn. This says how far behind ebb may fairly be at each moment.

/** With no fault: a watch, a frame and a simulation, or a direct read and the write that follows it. */
const USUAL_MS = 1000;

export class Excuses {
  /** When somebody else last changed the pods or the room for them. */
  disturbedAt = -Infinity;
  /** When a write last landed that no leader was waiting for, or two executors could last both believe that they led. */
  contestedAt = -Infinity;
  /** The same, if that write was an eviction. No other can make a replica unavailable. */
  strayEvictionAt = -Infinity;
  readonly #clock;
  readonly #faults = [];

  constructor(clock) {
    this.#clock = clock;
  }

  changedSince = (time) => Math.max(this.disturbedAt, this.contestedAt) >= time;

  replicasChangedSince = (time) => Math.max(this.disturbedAt, this.strayEvictionAt) >= time;

  /** A fault that lasts `ms`, and may hold back the `snapshot` or a direct `read` by so many milliseconds. */
  allow(ms, { snapshot = 0, read = 0 }) {
    this.#faults.push({ from: this.#clock.now(), until: this.#clock.now() + ms, snapshot, read });
  }

  /** What happened before the time that this returns must have been known, `through` that source, at time `at`. */
  horizon(through: 'snapshot' | 'read', at) {
    const longest = this.#faults.reduce((sum, fault) => sum + fault[through], 0);
    const felt = this.#faults.filter(({ from, until }) => from <= at && at <= until + longest);
    return at - felt.reduce((sum, fault) => sum + fault[through], USUAL_MS);
  }
}
