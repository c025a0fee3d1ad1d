// A plan as `-o json` prints it. Every other form is drawn from this one.
import type { Command } from '../../../protocol/command.ts';
import { fromMicro } from '../../../protocol/prices/units.ts';
import { describeDrift } from '../../../workers/rules/drift.ts';
import { machinesOf } from '../../../workers/rules/machines.ts';
import type { Plan } from '../../../workers/tasks.ts';
import type { Answered } from '../ask.ts';
import { groupBlockers } from './blockers.ts';
import { estimatedSeconds } from './duration.ts';
import { loneReplicaMarker } from './lone-replicas.ts';
import { countByType, plannedNodes } from './nodes.ts';
import { monthly, pricesUsed } from './prices.ts';

export type PlanReport = ReturnType<typeof planReport>;
export type ReportedCommand = PlanReport['waves'][number]['commands'][number];

export function planReport({ state, counts, gaps, timing, answer: plan }: Answered<Plan>) {
  const mark = loneReplicaMarker(state);
  const machines = new Map(machinesOf(state).map((machine) => [machine.name, machine]));
  const driftOf = ({ name }: { name: string }) => ({ node: name, message: describeDrift(machines.get(name)!) });
  const movedTo = new Map<string, string>();
  const located = <Item extends { pod: string; to?: string }>(item: Item) => {
    const from = movedTo.get(item.pod) ?? state.pods.get(item.pod)?.node ?? '';
    if (item.to) movedTo.set(item.pod, item.to);
    return { ...item, from };
  };
  const reported = ({ reason, remove, launch, moves, unplaced }: Command) => ({
    reason,
    remove: remove.map(({ name }) => name),
    ...(reason === 'drifted' && { drift: remove.map(driftOf) }),
    launch: launch.map(({ name, pool, instanceType, zone, capacityType, price }) => {
      return { name, pool, instanceType, zone, capacityType, price: fromMicro(price) };
    }),
    moves: moves.map(mark).map(located),
    unplaced: unplaced.map(located),
  });
  const { before, after, lowerBound } = plan.cost;
  const nodes = plannedNodes(state, [...machines.values()], plan.waves.flat());
  const kept = plan.kept.map(({ node, price, ...blocker }) => ({ node, ...blocker, monthlyCost: monthly(price) }));
  return {
    cluster: counts,
    cost: { before: fromMicro(before), after: fromMicro(after), lowerBound: fromMicro(lowerBound) },
    prices: pricesUsed(state.catalog, plan),
    gaps,
    instanceTypes: countByType(nodes),
    estimatedSeconds: estimatedSeconds(state, plan.waves),
    waves: plan.waves.map((commands) => ({ commands: commands.map(reported) })),
    kept,
    blockers: groupBlockers(kept),
    windows: plan.windows,
    misplaced: plan.misplaced,
    nodes,
    timing,
  };
}
