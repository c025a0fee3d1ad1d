// Every node of a plan, as it is now and as it would be at the end.
import type { ClusterState } from '../../../protocol/cluster/state.ts';
import type { Command } from '../../../protocol/command.ts';
import { compareText } from '../../../protocol/selectors.ts';
import { nodeSheet } from '../../../workers/market/node-sheet.ts';
import { PriceList } from '../../../workers/market/price-list.ts';
import { addLoad, loadOf, loadsOf, type Load } from '../../../workers/rules/load.ts';
import type { Machine } from '../../../workers/rules/machines.ts';
import { monthly } from './prices.ts';
import { sum } from './words.ts';

export type When = 'before' | 'after';

/** `before` and `after` are what its pods request, and `null` while the node is not there. */
export type PlannedNode = ReturnType<typeof nodeSheet> & Record<When, Load | null> & { monthlyCost: number | null };

export function plannedNodes(state: ClusterState, machines: Machine[], commands: Command[]): PlannedNode[] {
  const [prices, loads] = [new PriceList(state, machines, 'preview'), loadsOf(state)];
  const nodes = new Map<string, PlannedNode>();
  for (const machine of machines) {
    const { name, node, pool } = machine;
    if (!node) continue;
    const [monthlyCost, before] = [monthly(prices.priceOf(pool, node.labels)), loads.get(name)!];
    nodes.set(name, { ...nodeSheet(machine), monthlyCost, before, after: loadOf(before) });
  }

  const liveSizes = new Map(Array.from(nodes.values(), (node) => [node.instanceType, node.allocatable]));
  const sizeOf = (type: string | null) =>
    type === null ? undefined : (liveSizes.get(type) ?? prices.typesFor(undefined).get(type)?.allocatable);
  for (const { launch, moves, remove } of commands) {
    for (const { name, pool, instanceType, zone, capacityType, price, requests } of launch) {
      const [monthlyCost, allocatable, after] = [monthly(price), loadOf(sizeOf(instanceType)), loadOf(requests)];
      nodes.set(name, { name, pool, instanceType, zone, capacityType, monthlyCost, allocatable, before: null, after });
    }
    for (const { pod, to } of moves) {
      // A launch's requests already hold its pods.
      const target = nodes.get(to);
      if (target?.before && target.after) addLoad(target.after, state.pods.get(pod)?.shape.requests ?? {});
    }
    for (const { name } of remove) nodes.get(name)!.after = null;
  }
  return [...nodes.values()];
}

/** How many nodes of each type there are now and at the end, the most common first. */
export function countByType(nodes: PlannedNode[]) {
  const counts = new Map<string | null, { name: string | null; before: number; after: number }>();
  for (const { instanceType: name, before, after } of nodes) {
    const count = counts.get(name) ?? { name, before: 0, after: 0 };
    counts.set(name, { name, before: count.before + (before ? 1 : 0), after: count.after + (after ? 1 : 0) });
  }
  return [...counts.values()].sort(
    (a, b) => Math.max(b.before, b.after) - Math.max(a.before, a.after) || compareText(a.name ?? '', b.name ?? ''),
  );
}

/** The share of these nodes' CPU or memory that pods request. Nodes of unknown size are left out. */
export function requestedShare(nodes: PlannedNode[], when: When, resource: 'cpu' | 'memory'): number | null {
  const counted = nodes.filter((node) => node[when] && node.allocatable[resource] > 0);
  const room = sum(counted.map(({ allocatable }) => allocatable[resource]));
  return room > 0 ? sum(counted.map((node) => node[when]![resource])) / room : null;
}
