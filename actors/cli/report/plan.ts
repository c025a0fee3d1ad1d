// A plan as `-o json` prints it. Every other form is drawn from this one.
import type { Command } from '../../../protocol/command.ts';
import { INSTANCE_TYPE } from '../../../protocol/names.ts';
import { fromMicro } from '../../../protocol/prices/units.ts';
import { compareText } from '../../../protocol/selectors.ts';
import { labelsOf, wellKnown } from '../../../workers/market/price-list.ts';
import { describeDrift } from '../../../workers/rules/drift.ts';
import { machinesOf, type Machine } from '../../../workers/rules/machines.ts';
import type { Plan } from '../../../workers/tasks.ts';
import type { Answered } from '../ask.ts';
import { groupBlockers } from './blockers.ts';
import { loneReplicaMarker } from './lone-replicas.ts';
import { monthly, pricesUsed } from './prices.ts';

export type PlanReport = ReturnType<typeof planReport>;
export type ReportedCommand = PlanReport['waves'][number]['commands'][number];

export function planReport({ state, counts, gaps, timing, answer: plan }: Answered<Plan>) {
  const mark = loneReplicaMarker(state);
  const machines = new Map(machinesOf(state).map((machine) => [machine.name, machine]));
  const driftOf = ({ name }: { name: string }) => ({ node: name, message: describeDrift(machines.get(name)!) });
  const reported = ({ reason, remove, launch, moves, unplaced }: Command) => ({
    reason,
    remove: remove.map(({ name }) => name),
    ...(reason === 'drifted' && { drift: remove.map(driftOf) }),
    launch: launch.map(({ name, pool, instanceType, zone, capacityType, price }) => {
      return { name, pool, instanceType, zone, capacityType, price: fromMicro(price) };
    }),
    moves: moves.map(mark),
    unplaced,
  });
  const { before, after, lowerBound } = plan.cost;
  const kept = plan.kept.map(({ node, price, ...blocker }) => ({ node, ...blocker, monthlyCost: monthly(price) }));
  return {
    cluster: counts,
    cost: { before: fromMicro(before), after: fromMicro(after), lowerBound: fromMicro(lowerBound) },
    prices: pricesUsed(state.catalog, plan),
    gaps,
    instanceTypes: countByType([...machines.values()], plan.waves.flat()),
    waves: plan.waves.map((commands) => ({ commands: commands.map(reported) })),
    kept,
    blockers: groupBlockers(kept),
    timing,
  };
}

/** How many nodes of each type there are now and at the end, the most common first. */
function countByType(machines: Machine[], commands: Command[]) {
  const nodes = new Map(machines.map((one) => [one.name, wellKnown(labelsOf(one), INSTANCE_TYPE) ?? null]));
  const counts = new Map<string | null, { name: string | null; before: number; after: number }>();
  const tally = (when: 'before' | 'after') => {
    for (const name of nodes.values()) {
      if (!counts.has(name)) counts.set(name, { name, before: 0, after: 0 });
      counts.get(name)![when]++;
    }
  };
  tally('before');
  for (const { launch, remove } of commands) {
    for (const { name, instanceType } of launch) nodes.set(name, instanceType);
    for (const { name } of remove) nodes.delete(name);
  }
  tally('after');
  return [...counts.values()].sort(
    (a, b) => Math.max(b.before, b.after) - Math.max(a.before, a.after) || compareText(a.name ?? '', b.name ?? ''),
  );
}
