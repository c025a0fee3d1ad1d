// Verdicts as `-o json` prints them. Every other form is drawn from this one.
import { PriceList } from '../../../workers/market/price-list.ts';
import { describeDrift } from '../../../workers/rules/drift.ts';
import { machinesOf } from '../../../workers/rules/machines.ts';
import type { Verdict } from '../../../workers/tasks.ts';
import type { Answered } from '../ask.ts';
import { groupBlockers } from './blockers.ts';
import { loneReplicaMarker } from './lone-replicas.ts';
import { monthly, pricesUsed } from './prices.ts';

type Explanation = { verdicts: Verdict[]; overflowingControllers: number };

export type ExplainReport = ReturnType<typeof explainReport>;

export function explainReport({ state, counts, gaps, timing, answer }: Answered<Explanation>) {
  const { verdicts, overflowingControllers } = answer;
  const mark = loneReplicaMarker(state);
  const machines = machinesOf(state);
  const drift = new Map(machines.map((machine) => [machine.name, describeDrift(machine)]));
  const nodes = verdicts.map(({ price, moves, ...verdict }) => ({
    ...verdict,
    drift: drift.get(verdict.node),
    monthlyCost: monthly(price),
    moves: moves.map(mark),
  }));
  const { estimated } = new PriceList(state, machines, 'preview');
  return {
    cluster: counts,
    prices: pricesUsed(state.catalog, { estimated, unpriced: verdicts.filter(({ price }) => price === null).length }),
    gaps,
    nodes,
    blockers: groupBlockers(nodes.filter((node) => !node.removable)),
    // It bears on speed alone, and like the times can differ with the number of workers.
    timing: { ...timing, overflowingControllers },
  };
}
