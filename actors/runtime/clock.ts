/** Actors are handed their clock, so that tests can run them on virtual time. */
export type Clock = {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Resolves early, and never rejects, once `signal` aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** From 0 up to 1, to spread waits. It comes with the clock so that a simulated run can be replayed. */
  jitter(): number;
};

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) =>
    // The promise form of a timer builds an error for each abort, and a fleet aborts thousands of sleeps a second.
    new Promise((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      signal?.addEventListener('abort', wake);
    }),
  jitter: () => Math.random(),
};
