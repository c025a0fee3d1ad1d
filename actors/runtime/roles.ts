// What each role runs for a cluster, and what its clusters share. A process imports only its own role.
import type { Role } from '../../protocol/events.ts';
import type { Connection } from '../kubernetes/client.ts';
import type { Assignment } from './assignment.ts';
import type { Actor, ActorOptions } from './clusters.ts';

export const ROLES: Record<Role, (assignment: Assignment) => Promise<Actor>> = {
  async ingest({ kubeconfig, namespace, settings }) {
    const { runIngest } = await import('../ingest/index.ts');
    return connected(kubeconfig, (options) => runIngest({ ...options, namespace, ...settings! }));
  },

  async selectors({ workers }) {
    const pool = (await import('../../workers/pool.ts')).createPool(workers);
    const { runSelectors } = await import('../selectors/index.ts');
    return (options) => runSelectors({ ...options, pool });
  },

  async executor({ kubeconfig, namespace, dryRun, identity }) {
    const pool = (await import('../../workers/pool.ts')).createPool(1);
    const { runExecutor } = await import('../executor/index.ts');
    return connected(kubeconfig, (options) => runExecutor({ ...options, pool, namespace, dryRun, identity }));
  },

  monitor: async () => (await import('../monitor/index.ts')).runMonitor,
};

function connected(
  kubeconfig: string | undefined,
  actor: (options: ActorOptions & { kube: Connection }) => Promise<void>,
): Actor {
  return async (options) => {
    const { connect } = await import('../kubernetes/client.ts');
    const kube = connect({ kubeconfig, context: options.cluster }, options.clock);
    await actor({ ...options, kube }).finally(() => kube.close());
  };
}
