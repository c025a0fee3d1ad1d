import type { ClusterState } from '../protocol/cluster/state.ts';
import { createWorker } from './entry.ts';
import type { Pool } from './pool.ts';
import type { SharedSnapshot } from './tasks.ts';

/** The pool's tasks on the calling thread, for work that is over before a thread could be told the cluster. */
export function inline(state: ClusterState): { pool: Pool; snapshot: SharedSnapshot } {
  const work = createWorker();
  return {
    pool: {
      threads: 1,
      run: async (task, snapshot, situation, input) => work({ task, snapshot, situation, input }),
      close: async () => {},
    },
    snapshot: { cluster: 'preview', log: 'inline', buffer: new SharedArrayBuffer(0), length: 0, state },
  };
}
