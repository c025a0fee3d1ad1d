import { availableParallelism } from 'node:os';
import { extname } from 'node:path';
import { Piscina } from 'piscina';
import type { Request, SharedSnapshot, Situation, Tasks } from './tasks.ts';

export type Pool = {
  readonly threads: number;
  /** Tasks with the same `lane` run on the same thread, where their hints are. Without one, the least busy takes it. */
  run<Name extends keyof Tasks>(
    task: Name,
    snapshot: SharedSnapshot,
    situation: Situation,
    input: Tasks[Name]['input'],
    lane?: number,
  ): Promise<Tasks[Name]['output']>;
  close(): Promise<void>;
};

/** Each thread holds its own copy of every cluster, so more than this costs more memory than it saves time. */
const MOST_THREADS_BY_DEFAULT = 4;
const MOST_QUEUED = 4096;

/** Work that lasts a second or so is mostly warm-up, and ends sooner if V8's compiler has a core to itself. */
export const defaultThreads = ({ brief = false } = {}) =>
  Math.max(1, Math.min(availableParallelism() - Number(brief), MOST_THREADS_BY_DEFAULT));

export function createPool(threads = defaultThreads()): Pool {
  const filename = new URL(`entry${extname(import.meta.url)}`, import.meta.url).href;
  // One Piscina for each thread: within one, a task that waits for its own thread holds up all the others.
  const lanes = Array.from({ length: threads }, () => ({
    piscina: new Piscina({
      filename,
      minThreads: 1,
      maxThreads: 1,
      maxQueue: MOST_QUEUED,
      stricterFIFO: true,
      recordTiming: false,
    }),
    tasks: 0,
  }));
  return {
    threads,
    async run(task, snapshot, situation, input, lane) {
      const chosen = lane === undefined ? lanes.reduce((a, b) => (b.tasks < a.tasks ? b : a)) : lanes[lane % threads]!;
      chosen.tasks++;
      try {
        return await chosen.piscina.run({ task, snapshot, situation, input } satisfies Request<typeof task>);
      } finally {
        chosen.tasks--;
      }
    },
    async close() {
      await Promise.all(lanes.map(({ piscina }) => piscina.destroy()));
    },
  };
}
