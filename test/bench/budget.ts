import type { Node, NodePool } from '../../deploy/lab/objects.ts';
import { INITIALIZED } from '../../deploy/lab/provider/launch.ts';
import { NODE_POOL } from '../../protocol/names.ts';

/** Out of service: deleting, cordoned, or closed to pods by a taint that is not its pool's own. */
const isDisrupted = ({ metadata, spec }: Node, pool: NodePool) =>
  metadata.deletionTimestamp ||
  spec.unschedulable ||
  spec.taints?.some(
    ({ key, effect }) => effect === 'NoSchedule' && !pool.spec.template.spec.taints?.some((own) => own.key === key),
  );

/** Takes the pools as they were before any handover, and treats each of their budgets as always in force. */
export function exceedsBudget(pools: NodePool[], nodes: Node[]): boolean {
  return pools.some((pool) => {
    const members = nodes.filter(
      ({ metadata: { labels } }) => labels?.[NODE_POOL] === pool.metadata.name && labels[INITIALIZED],
    );
    const disrupted = members.filter((node) => isDisrupted(node, pool)).length;
    const allowed = (budget: string) =>
      budget.endsWith('%') ? Math.ceil((members.length * parseInt(budget)) / 100) : Number(budget);
    return pool.spec.disruption?.budgets?.some((budget) => disrupted > allowed(budget.nodes));
  });
}
