import type { Budget, Policy, PoolFact } from '../../protocol/cluster/facts.ts';
import { budgetOf } from '../../protocol/reduce/budgets.ts';
import { settingsOf } from './settings.ts';

/** For a pool with no budgets, if the configuration has none either: empty nodes go together, the rest one by one. */
const UNBUDGETED: Budget[] = [
  { nodes: '1', reasons: ['expired', 'drifted'], sparesEmpty: true },
  { nodes: '10%', reasons: ['underutilized'] },
];

export const budgetsOf = (pool: PoolFact, policy: Policy): readonly Budget[] =>
  pool.budgets ?? settingsOf(pool, policy).budgets?.map(budgetOf) ?? UNBUDGETED;
