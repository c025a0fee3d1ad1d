// Room that is already spoken for: by pending pods, and by the pods of nodes on their way out.
import { compareText } from '../../protocol/selectors.ts';
import { isBeingDrained, isTakenByAutoscaler } from '../rules/machines.ts';
import type { Chooser } from '../simulator/hints.ts';
import { place } from '../simulator/place.ts';
import { drain, forecaster } from './drain.ts';
import type { Host, World } from './world.ts';

export const isDraining = ({ machine }: Host) =>
  machine !== undefined && (isBeingDrained(machine) || (!machine.record && isTakenByAutoscaler(machine)));

export const isWaiting = (host: Host) => host.machine?.record !== undefined && !isDraining(host);

export const oldestFirst = (hosts: Host[]) =>
  hosts.sort(
    (a, b) => (a.machine?.record?.since ?? 0) - (b.machine?.record?.since ?? 0) || compareText(a.sim.name, b.sim.name),
  );

/** Opens replacements that are not open yet because they are booting, or are marked until their command's turn. */
export function openReplacements(world: World, picks: (host: Host) => boolean = () => true): void {
  for (const host of world.hosts) {
    if (host.launchedFor !== undefined && host.sound && !host.machine?.record && picks(host))
      world.cluster.reopen(host.sim);
  }
}

/** Treats marks as lifted, for a question that does not depend on the end state that they serve. */
export function openMarked(world: World): void {
  for (const { sim, marked, sound, launchedFor, machine } of world.hosts) {
    if (marked && sound && launchedFor === undefined && !machine?.record) world.cluster.reopen(sim);
  }
}

/** Pending pods that have a place keep it, even if the only one is on a node that is marked to go. */
export function placeUnbound(world: World): void {
  const { cluster, hosts, unbound } = world;
  const { failed } = place(cluster, unbound, forecaster(world));
  if (failed.length === 0) return;
  const marked = hosts.filter((host) => host.sound && host.machine?.node && host.sim.openAt < 0 && !isDraining(host));
  for (const { sim } of marked) cluster.reopen(sim);
  place(cluster, failed, forecaster(world));
  for (const { sim } of marked) cluster.close(sim);
}

/** Plays out all that is in flight, in its order. The drained nodes stay in the cluster, closed. */
export function playInFlight(world: World, choose: Chooser): Host[] {
  placeUnbound(world);
  const leaving = [...oldestFirst(world.hosts.filter(isDraining)), ...oldestFirst(world.hosts.filter(isWaiting))];
  const opened = new Set<string | undefined>();
  for (const { sim, machine } of leaving) {
    const command = machine?.record?.id;
    if (!opened.has(command)) openReplacements(world, ({ launchedFor }) => launchedFor === command);
    opened.add(command);
    drain(world, sim, choose, { stopAtFirstFailure: false });
  }
  // Those that found no room in their turn wait for a later command's replacement.
  for (const { sim } of leaving) drain(world, sim, choose, { stopAtFirstFailure: false });
  return leaving;
}
