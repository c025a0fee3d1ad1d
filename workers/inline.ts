import { createWorker } from './entry.ts';
import type { Pool } from './pool.ts';

/** The pool's tasks on the calling thread, for work that is over before a thread would have started. */
export function inlinePool(): Pool {
  const work = createWorker();
  return {
    threads: 1,
    run: async (task, snapshot, situation, input) => work({ task, snapshot, situation, input }),
    close: async () => {},
  };
}
