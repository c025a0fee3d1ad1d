import { needsRoom } from '../world/drain.ts';
import type { Host, World } from '../world/world.ts';
import { linearBound, type Supply } from './linear-bound.ts';
import { addTo } from './vectors.ts';
import { roomOf } from './worth.ts';

/**
 * No plan costs less: the nodes that are held, plus the cheapest fractional mix of the rest and of what can be bought
 * that has room for the pods. Placement rules are ignored, and so are nodes of unknown price, as in every other cost.
 */
export function lowerBound(world: World, hosts: readonly Host[], mayGo: (host: Host) => boolean): number {
  const demand = world.cluster.classes.columns.map(() => 0);
  const supplies: Supply[] = world.market.worthwhile.flatMap(({ room, price, remaining }) =>
    price === null ? [] : [{ room, price, count: remaining }],
  );
  let held = 0;
  for (const host of hosts) {
    const room = roomOf(host.sim);
    for (const pod of host.sim.pods) if (needsRoom(pod) && pod.fact?.bound) addTo(demand, pod.demand.amounts);
    const usable = room.map((amount, column) => Math.max(amount, amount - host.sim.free[column]!));
    if (mayGo(host)) supplies.push({ room: usable, price: host.price ?? 0, count: 1 });
    else {
      held += host.price ?? 0;
      addTo(demand, usable, -1);
    }
  }
  return held + Math.floor(linearBound(demand, supplies).cost);
}
