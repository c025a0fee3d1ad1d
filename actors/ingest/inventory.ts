import type { ClusterState } from '../../protocol/cluster/state.ts';
import { Reason } from '../../protocol/command.ts';
import { dollars, type Inventory } from '../../protocol/events.ts';
import { labelsOf, PriceList } from '../../workers/market/price-list.ts';
import { Places } from '../../workers/rules/budgets.ts';
import { machinesOf, type Machine } from '../../workers/rules/machines.ts';

export function inventoryOf(state: ClusterState, now: number): Omit<Inventory, 'cluster' | 'time'> {
  const machines = machinesOf(state);
  const sizes = new Map<string | undefined, number>();
  for (const { poolName } of machines) sizes.set(poolName, (sizes.get(poolName) ?? 0) + 1);
  const pools = [...state.tables.pools.values(), ...(state.policy.groups ?? []).map(({ pool }) => pool)];
  const places = new Places(machines, now, () => false);
  return {
    nodes: state.tables.nodes.size,
    pods: state.pods.size,
    ...costOf(state, machines),
    currency: state.catalog.currency,
    pools: pools.map(({ name, adopted, fenced }) => {
      return { name, adopted, fenced, nodes: sizes.get(name) ?? 0, budget: budgetOf(places, name) };
    }),
    pauses: state.pauses.active,
    inFlight: commandsOf(machines),
  };
}

function budgetOf(places: Places, pool: string) {
  const limits = Reason.options.map((reason) => [reason, places.allowed(pool, reason)] as const);
  const allowed = Object.fromEntries(limits.filter(([, count]) => Number.isFinite(count)));
  return { allowed, held: places.holders(pool).length };
}

function costOf(state: ClusterState, machines: Machine[]) {
  const list = new PriceList(state, machines, 'live');
  const prices = machines.flatMap((machine) => list.priceOf(machine.pool, labelsOf(machine)) ?? []);
  const total = prices.length === 0 && machines.length > 0 ? null : prices.reduce((sum, price) => sum + price, 0);
  return { cost: dollars(total), unpriced: machines.length - prices.length, estimated: list.estimated };
}

function commandsOf(machines: Machine[]): Inventory['inFlight'] {
  const commands = new Map<string, Inventory['inFlight'][number]>();
  for (const { name, record } of machines) {
    if (!record) continue;
    const { id, reason, phase, since, launch } = record;
    if (!commands.has(id)) commands.set(id, { id, reason, nodes: [], launches: launch.map(({ name }) => name) });
    commands.get(id)!.nodes.push({ name, phase, since: new Date(since).toJSON() ?? new Date(0).toJSON() });
  }
  return [...commands.values()];
}
