import type { Budget, Policy, PoolFact } from '../../protocol/cluster/facts.ts';

/** For a pool with no budgets, if the configuration has none either: empty nodes go together, the rest one by one. */
const UNBUDGETED: Budget[] = [
  { nodes: '1', reasons: ['expired', 'drifted'], sparesEmpty: true },
  { nodes: '10%', reasons: ['underutilized'] },
];

export const budgetsOf = (pool: PoolFact, policy: Policy): readonly Budget[] =>
  pool.budgets ?? policy.budgets ?? UNBUDGETED;
