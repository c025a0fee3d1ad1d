// The edits that take a v1 NodePool from Karpenter and give it back. Each is a merge patch, or nothing if it is done.
import { BadInput } from '../errors.ts';
import { ADOPTED, RELEASING } from '../names.ts';
import { isFence } from '../reduce/budgets.ts';
import type { Budget, NodePool } from './node-pool.ts';

const MAX_BUDGETS = 50;
const FENCE: Budget = { nodes: '0' };

const mark = (pool: NodePool) => pool.metadata.annotations[ADOPTED];
const isHeld = (pool: NodePool) => mark(pool) === 'true' || mark(pool) === RELEASING;

/** Adoption always leaves another entry beside the fence, so a lone 0 is somebody's freeze. */
function ownFence(pool: NodePool): number {
  const budgets = pool.spec.disruption?.budgets ?? [];
  return isHeld(pool) && budgets.length > 1 ? budgets.findLastIndex(isFence) : -1;
}

function edit(pool: NodePool, adopted: string | null, budgets?: Budget[]) {
  const required = pool.spec.disruption ? {} : { consolidateAfter: '0s' };
  return {
    metadata: { resourceVersion: pool.metadata.resourceVersion, annotations: { [ADOPTED]: adopted } },
    ...(budgets && { spec: { disruption: { ...required, budgets } } }),
  };
}

export function adopt(pool: NodePool) {
  const { name } = pool.metadata;
  if (pool.spec.replicas !== undefined) {
    throw new BadInput(
      `NodePool ${name} is static (it sets spec.replicas), so Karpenter would undo every replacement. Leave it to Karpenter, or adopt a pool without replicas.`,
    );
  }
  if (ownFence(pool) >= 0) return mark(pool) === 'true' ? undefined : edit(pool, 'true');
  const written = pool.spec.disruption?.budgets ?? [{ nodes: '10%' }];
  // To Karpenter an empty list is no limit, whereas a fence with nothing beside it is a freeze.
  const budgets = written.length > 0 ? written : [{ nodes: '100%' }];
  if (budgets.length >= MAX_BUDGETS) {
    throw new BadInput(
      `NodePool ${name} has ${budgets.length} budgets, the most that Karpenter allows, and ebb must add one. Remove one first.`,
    );
  }
  return edit(pool, 'true', [...budgets, FENCE]);
}

export const asAdopted = (pool: NodePool) => edit(pool, 'true', pool.spec.disruption?.budgets);

/** The first half of a release: a running fleet stands down, while Karpenter stays fenced out. */
export const standDown = (pool: NodePool) => (mark(pool) === 'true' ? edit(pool, RELEASING) : undefined);

/** The second half, once nothing of ebb's is left on the nodes. */
export function handBack(pool: NodePool) {
  if (!isHeld(pool)) return undefined;
  const fence = ownFence(pool);
  return edit(pool, null, fence < 0 ? undefined : pool.spec.disruption?.budgets?.toSpliced(fence, 1));
}
