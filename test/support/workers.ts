// The pool's tasks on the calling thread, so that a test of what they answer starts no workers.
import sharedWorker from '../../workers/entry.ts';
import * as questions from '../../workers/questions.ts';
import { SnapshotLog } from '../../workers/snapshot-log.ts';
import { NOW } from './objects.ts';

export const inlinePool = (threads = 1, run = sharedWorker) => ({
  threads,
  run: async (task, snapshot, situation, input) =>
    structuredClone(run(structuredClone({ task, snapshot, situation, input }))),
  close: async () => {},
});

let clusters = 0;

/** Each call has hints of its own, unless it names a `cluster`. */
export function asking(
  state,
  { now = NOW, mode = 'preview', recent, pool = inlinePool(), cluster = `cluster-${++clusters}` } = {},
) {
  const [snapshot, situation] = [SnapshotLog.of(cluster, state).shared, { now, mode, recent }];
  return {
    look: { pool, snapshot, situation, state },
    task: (task, input) => pool.run(task, snapshot, situation, input),
    plan: (options = {}) => questions.plan(pool, snapshot, situation, options),
    explain: (...nodes) => questions.explain(pool, snapshot, situation, nodes),
  };
}
