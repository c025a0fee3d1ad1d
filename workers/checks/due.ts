// The work of the expiration, drift and emptiness selectors: which nodes must go, and a command for each alone.
import type { Command, Kept } from '../../protocol/command.ts';
import { compareText } from '../../protocol/selectors.ts';
import { commandsOf } from '../planner/commands.ts';
import { remove, whyNotRemoved, type Terms } from '../planner/removal.ts';
import { shopIn } from '../planner/shopping.ts';
import { dueAt, mustGo } from '../rules/reasons.ts';
import type { Chooser } from '../simulator/hints.ts';
import type { Tasks } from '../tasks.ts';
import { playInFlight } from '../world/in-flight.ts';
import { keptAs, Standing } from '../world/standing.ts';
import type { Host, World } from '../world/world.ts';

/** More than the budget are simulated, so that a node whose pods fit nowhere does not hold up the rest. */
const [BUDGETS_SIMULATED, LEAST_SIMULATED] = [2, 8];

export function due(world: World, { reason }: Tasks['due']['input']): Tasks['due']['output'] {
  const [standing, places] = [new Standing(world), world.places()];
  const [free, kept]: [Host[], Kept[]] = [[], []];
  for (const host of world.hosts) {
    if (!host.machine?.node || host.machine.record || !standing.reasons(host).includes(reason)) continue;
    const blocker = standing.veto(host) ?? standing.hold(host, reason);
    if (blocker) kept.push(keptAs(host, blocker));
    else free.push(host);
  }
  free.sort(
    (a, b) =>
      Number(standing.isEmpty(b)) - Number(standing.isEmpty(a)) ||
      dueAt(a.machine!, reason) - dueAt(b.machine!, reason) ||
      (b.price ?? 0) - (a.price ?? 0) ||
      compareText(a.sim.name, b.sim.name),
  );
  const taken = new Map<string | undefined, number>();
  const next = free.filter(({ pool, machine }) => {
    taken.set(pool?.name, (taken.get(pool?.name) ?? 0) + 1);
    return taken.get(pool?.name)! <= Math.max(LEAST_SIMULATED, BUDGETS_SIMULATED * places.allowedFor(machine!, reason));
  });
  const names = (hosts: Host[]) => hosts.map(({ sim }) => sim.name);
  return { nodes: names(free), next: names(next), kept };
}

export function replace(
  world: World,
  { nodes, reason }: Tasks['replace']['input'],
  hinted: Chooser,
): Tasks['replace']['output'] {
  const standing = new Standing(world);
  const leaving = playInFlight(world, hinted);
  const shop = shopIn(world);
  for (const host of leaving) shop.purchases.release(host);
  // A pod moved onto another node that has to go would move twice.
  for (const host of world.hosts) {
    if (host.machine?.node && standing.reasons(host).includes(reason) && standing.judge(host) === reason)
      world.cluster.close(host.sim);
  }
  const [commands, kept]: [Command[], Kept[]] = [[], []];
  for (const host of nodes.flatMap((name) => world.named(name) ?? []).filter(({ sim }) => sim.present)) {
    const terms: Terms = mustGo(reason)
      ? { buying: { affordable: () => true }, overdue: standing.isOverdue(host, reason) }
      : {};
    world.cluster.tentatively(() => {
      const removal = remove(shop, { host, reason }, hinted, terms);
      const blocker = !removal && whyNotRemoved(shop, { host, reason }, hinted);
      if (removal) commands.push(...commandsOf([{ host, reason, wave: 0, ...removal }], shop.purchases).values());
      if (blocker) kept.push(keptAs(host, blocker));
    });
  }
  return { commands, kept };
}
