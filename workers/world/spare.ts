// Room that no saving may take: so much unrequested CPU and memory for a pool, in each of its zones.
import type { Blocker } from '../../protocol/command.ts';
import { ZONE } from '../../protocol/names.ts';
import { parseAmount } from '../../protocol/quantity.ts';
import { labelOf } from '../../protocol/selectors.ts';
import { held } from '../rules/controls/control.ts';
import { isClosing } from '../rules/controls/jobs.ts';
import { append } from '../rules/label-index.ts';
import { settingsOf } from '../rules/settings.ts';
import { CPU, MEMORY } from '../simulator/model.ts';
import type { Landing } from '../simulator/place.ts';
import { DRAINING, type Host, type World } from './world.ts';

const RESOURCES = [
  ['cpu', CPU],
  ['memory', MEMORY],
] as const;

const zoneOf = ({ sim }: Host) => labelOf(sim.labels, ZONE);
const areaOf = (host: Host) => `${host.pool?.name} ${zoneOf(host)}`;
const takesPods = ({ sim, sound, machine }: Host) => sound && !machine?.node?.cordoned && !sim.taints.some(isClosing);
const stays = ({ sim, machine }: Host) => sim.present && !machine?.record && !sim.taints.includes(DRAINING);

/** Of the machines. The nodes that exist only in a plan come after them. */
const areas = new WeakMap<World, { byArea: Map<string, Host[]>; count: number }>();

function* hostsIn(world: World, area: string): Iterable<Host> {
  const { hosts } = world;
  if (!areas.has(world)) {
    const [byArea, real] = [
      new Map<string, Host[]>(),
      hosts.slice(0, hosts.findLastIndex(({ machine }) => machine) + 1),
    ];
    for (const host of real) append(byArea, areaOf(host), host);
    areas.set(world, { byArea, count: real.length });
  }
  const { byArea, count } = areas.get(world)!;
  for (let at = hosts.length - 1; at >= count; at--) if (areaOf(hosts[at]!) === area) yield hosts[at]!;
  yield* byArea.get(area) ?? [];
}

function shortfallAround(world: World, host: Host): Blocker | undefined {
  const settings = settingsOf(host.pool, world.state.policy);
  for (const [resource, column] of RESOURCES) {
    const control = `spare.${resource}` as const;
    let missing = parseAmount(resource, settings[control])!;
    for (const other of missing > 0 ? hostsIn(world, areaOf(host)) : []) {
      if (takesPods(other) && stays(other) && (missing -= Math.max(0, other.sim.free[column]!)) <= 0) break;
    }
    if (missing <= 0) continue;
    const where = `${host.pool ? `pool ${host.pool.name}` : 'the cluster'}${zoneOf(host) ? ` in ${zoneOf(host)}` : ''}`;
    const says = `without it ${where} would have less than ${settings[control]} of ${resource} to spare`;
    return held({ code: 'spare', control, says, lifts: 'when more is free there', object: where });
  }
  return undefined;
}

/** Asked once `host` is drained: of its own zone, and of those that took its pods. */
export function spareShortfall(world: World, host: Host, landed: readonly Landing[]): Blocker | undefined {
  if (!world.state.policy.layers.some(({ settings }) => settings['spare.cpu'] ?? settings['spare.memory']))
    return undefined;
  const touched = [...(takesPods(host) ? [host] : []), ...landed.map(({ node }) => world.hostOf(node))];
  for (const one of new Map(touched.map((each) => [areaOf(each), each])).values()) {
    const shortfall = shortfallAround(world, one);
    if (shortfall) return shortfall;
  }
  return undefined;
}
