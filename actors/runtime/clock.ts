import { setTimeout } from 'node:timers/promises';

/** Actors are handed their clock, so that tests can run them on virtual time. */
export type Clock = {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Resolves early, and never rejects, once `signal` aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
};

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) => setTimeout(ms, undefined, { signal }).catch(() => {}),
};
