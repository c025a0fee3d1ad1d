// One turn of the closed loop: which pods may be evicted now without stranding themselves or any other.
import type { Chooser } from '../simulator/hints.ts';
import type { SimPod } from '../simulator/model.ts';
import { place, type Landing } from '../simulator/place.ts';
import type { Tasks } from '../tasks.ts';
import { drain, follows, forecaster, hardestFirst, isEviction, movesOf } from '../world/drain.ts';
import { isDraining, oldestFirst, placeUnbound } from '../world/in-flight.ts';
import type { Host, World } from '../world/world.ts';
import { goesRegardless, lastingBlocker } from './start.ts';
import { Together } from './together.ts';

type Output = Tasks['evict']['output'];

/** When going out of turn would cost another pod its place, this many are still tried one by one. */
const MOST_TRIED_SINGLY = 8;

type Forecast = {
  fitting: Host[];
  order: SimPod[];
  unplaced: SimPod[];
  stuck: Output['stuck'];
  wanted?: string | undefined;
};

/** Those that are up, and marked only because their command's turn has not come. */
const heldReplacements = ({ hosts }: World) =>
  hosts.filter(
    ({ launchedFor, marked, sound, machine }) =>
      launchedFor && marked && sound && machine?.initialized && !machine.record,
  );

/** Drains every node to the end, the oldest first, so that a shortage of room falls on the latest. */
function forecastAll(world: World): Forecast {
  const forecast: Forecast = { fitting: [], order: [], unplaced: [], stuck: [] };
  for (const host of oldestFirst(world.hosts.filter(isDraining))) {
    const [before, ours, regardless] = [
      world.cluster.checkpoint(),
      host.machine!.record !== undefined && !host.machine!.deleting,
      goesRegardless(world, host),
    ];
    const { landed, failed } = drain(world, host.sim, forecaster(world), { stopAtFirstFailure: ours && !regardless });
    if (failed.length > 0 && ours && !regardless) {
      const roomy = heldReplacements(world).find(({ sim }) => world.scheduler.fits(failed[0]!.cls, sim));
      forecast.wanted ??= roomy?.sim.name;
      world.cluster.rollback(before);
      const blocker = lastingBlocker(world, host);
      if (blocker) forecast.stuck.push({ node: host.sim.name, ...blocker });
      continue;
    }
    if (failed.length === 0) forecast.fitting.push(host);
    if (!ours) continue;
    forecast.order.push(...landed.map(({ pod }) => pod).filter(isEviction));
    // They go last, once they can take no room from a pod that has some.
    if (landed.length === 0) forecast.unplaced.push(...failed.filter(isEviction));
  }
  return forecast;
}

/** Those that pacing permits and that are sure of a place however the scheduler orders them. */
function pick(world: World, pods: readonly SimPod[], willing: Tasks['evict']['input']['willing']): SimPod[] {
  const groups = new Map(
    willing.flatMap(({ pods: keys, allowed }) => {
      const group = { allowed };
      return keys.map((key) => [key, group] as const);
    }),
  );
  const together = new Together(world);
  for (const { cls } of world.unbound) together.include(cls);
  return pods.filter((pod) => {
    const group = groups.get(pod.key);
    if (!group || group.allowed <= 0) return false;
    const before = world.cluster.checkpoint();
    world.cluster.unbind(pod);
    const admitted = together.admit(pod.cls);
    if (admitted) group.allowed--;
    else world.cluster.rollback(before);
    return admitted;
  });
}

/** Where the batch would land if it went now, provided that the pods it overtakes still fit afterwards. */
function rehearse(
  world: World,
  batch: readonly SimPod[],
  { fitting }: Forecast,
  hinted: Chooser,
): Landing[] | undefined {
  return world.cluster.tentatively(() => {
    placeUnbound(world);
    const { landed, failed } = place(world.cluster, batch, forecaster(world), { stopAtFirstFailure: true });
    for (const { sim } of heldReplacements(world)) world.cluster.reopen(sim);
    return failed.length === 0 && fitting.every(({ sim }) => drain(world, sim, hinted).failed.length === 0)
      ? landed
      : undefined;
  });
}

export function evict(world: World, { willing }: Tasks['evict']['input'], hinted: Chooser): Output {
  const { cluster } = world;
  const [forecast, landings] = cluster.tentatively(() => {
    placeUnbound(world);
    const all = forecastAll(world);
    return [all, new Map(all.order.map((pod) => [pod, pod.node!]))] as const;
  });
  const picked = (pods: readonly SimPod[]) => cluster.tentatively(() => pick(world, pods, willing));
  // A workload that moves a few pods at a time sets the pace of a whole drain, so its turn must not go unused.
  const queued = new Set(willing.flatMap(({ pods, allowed }) => (pods.length > 2 * allowed ? pods : [])));
  const isQueued = ({ key }: SimPod) => Number(queued.has(key));
  // Equals keep the forecast's order, so a workload's one eviction goes to the node that has waited longest.
  const leaders = hardestFirst(
    world,
    forecast.order.filter((pod) => !follows(pod)),
    () => 0,
  );
  const sure = new Set(
    picked([...leaders.toSorted((a, b) => isQueued(b) - isQueued(a)), ...forecast.order.filter(follows)]),
  );
  const batch = [...leaders, ...forecast.order.filter(follows)].filter((pod) => sure.has(pod));
  let landed = rehearse(world, batch, forecast, hinted);
  if (!landed) {
    // The first pod of the forecast overtakes none, so it can always go.
    const [first] = picked(forecast.order.slice(0, 1));
    const chosen = first ? [first] : [];
    landed = first ? [{ pod: first, node: landings.get(first)! }] : [];
    for (const pod of batch.filter((one) => one !== first).slice(0, MOST_TRIED_SINGLY)) {
      const more =
        picked([...chosen, pod]).length > chosen.length && rehearse(world, [...chosen, pod], forecast, hinted);
      if (more) chosen.push(pod);
      if (more) landed = more;
    }
  }
  const isWilling = ({ key }: SimPod) => willing.some(({ pods, allowed }) => allowed > 0 && pods.includes(key));
  const doomed = landed.length === 0 ? forecast.unplaced.filter(isWilling).slice(0, 1) : [];
  return {
    evict: [...movesOf(landed), ...doomed.map(({ key }) => ({ pod: key, to: '' }))],
    stuck: forecast.stuck,
    wanted: forecast.wanted,
  };
}
