// The budgets of a NodePool, as ebb obeys them.
import type { Budget, PoolFact } from '../cluster/facts.ts';
import type { Reason } from '../command.ts';
import { parseDuration } from '../duration.ts';
import type { PoolBudget } from '../kubernetes/karpenter.ts';

const DEFAULT_NODES = '10%';
const FREEZE: Budget = { nodes: '0' };

const REASONS = new Map<string, Reason[]>([
  ['Empty', ['empty']],
  ['Drifted', ['drifted', 'expired']],
  ['Underutilized', ['underutilized']],
]);

/** A budget that cannot be read freezes its pool, at all times and for every reason, as it does under Karpenter. */
export function budgetOf({ reasons, schedule, duration, ...budget }: PoolBudget): Budget {
  const nodes = String(budget.nodes ?? DEFAULT_NODES);
  const durationMs = duration ? parseDuration(duration) : undefined;
  const isTimed = typeof schedule === 'string' || typeof duration === 'string';
  const hasWindow = schedule && durationMs !== undefined && durationMs >= 0;
  if (!/^\d+%?$/.test(nodes) || (isTimed && !hasWindow) || reasons?.some((reason) => !REASONS.has(reason)))
    return FREEZE;
  return {
    nodes,
    reasons: reasons?.flatMap((reason) => REASONS.get(reason)!),
    schedule: schedule ?? undefined,
    durationMs,
  };
}

export const isFence = ({ nodes, reasons, schedule, duration }: PoolBudget): boolean =>
  String(nodes) === '0' && !reasons && !schedule && !duration;

export function budgetsOf(
  written: PoolBudget[] | null | undefined,
  adopted: boolean,
): Pick<PoolFact, 'budgets' | 'fenced'> {
  const all = written ?? [{ nodes: DEFAULT_NODES }];
  const fence = all.findIndex(isFence);
  const budgets = all.filter((_, index) => !adopted || index !== fence).map(budgetOf);
  // Replacing the budgets with a lone zero is the usual way to freeze a pool, and must still do so once it is adopted.
  return { fenced: fence >= 0, budgets: adopted && budgets.length === 0 ? [FREEZE] : budgets };
}
