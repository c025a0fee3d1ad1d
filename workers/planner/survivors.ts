// The end state begins with which of today's nodes stay: those that save least for each pod that would have to move.
import type { Reason } from '../../protocol/command.ts';
import { compareText } from '../../protocol/selectors.ts';
import type { Offer } from '../market/market.ts';
import { append } from '../rules/label-index.ts';
import { DEPROVISIONER_OF, dueAt } from '../rules/reasons.ts';
import type { Placement } from '../simulator/placement.ts';
import { needsRoom } from '../world/drain.ts';
import type { Host } from '../world/world.ts';
import type { Candidate, Problem } from './problem.ts';
import type { Strategy } from './strategy.ts';
import { demandOf, timesIn, type Vector } from './vectors.ts';
import type { Worth } from './worth.ts';

/** The worth of the pods that free room is expected to take, if they come in this mix. */
export function expectedFill({ worth }: Problem, free: Vector, mix: Vector, { gap, optimism }: Strategy): number {
  const matching = timesIn(free, mix) * worth.of(mix);
  const hoped = matching + optimism * Math.max(0, worth.of(free) - matching);
  return Math.max(0, Math.min(hoped, 2 * matching) - gap * worth.perPod);
}

/** The least that a unit of worth costs on a new node, for the choosiest pod of a host. */
function goingRates({ world, worth }: Problem): (host: Host) => number {
  const known = new Map<Offer[], number>();
  const rateOf = (placement: Placement) => {
    const allowed = world.market.allowedBy(placement);
    if (!known.has(allowed)) {
      const offers = allowed.filter(({ price, remaining }) => price !== null && remaining === Infinity);
      const least = offers.reduce((rate, { price, room }) => Math.min(rate, price! / worth.of(room)), Infinity);
      known.set(allowed, offers.length > 0 ? least : 1);
    }
    return known.get(allowed)!;
  };
  return ({ sim }) =>
    sim.pods.reduce(
      (most, pod) => (needsRoom(pod) ? Math.max(most, rateOf(world.cluster.placementOf(pod.cls))) : most),
      0,
    );
}

function doomedInPool(
  problem: Problem,
  hosts: Host[],
  reasons: Map<Host, Reason>,
  strategy: Strategy,
  rateOf: (host: Host) => number,
): Host[] {
  const { worth, world } = problem;
  const width = world.cluster.classes.columns.length;
  const mix = demandOf(
    hosts.flatMap(({ sim }) => sim.pods.filter(needsRoom)),
    width,
  );
  let wanted = strategy.keep * worth.of(mix);
  const [chosen, doomed] = [new Set(strategy.doomed), [] as Host[]];
  const optional: { host: Host; holds: number; gain: number }[] = [];
  for (const host of hosts) {
    const reason = reasons.get(host);
    if (reason && (reason !== 'underutilized' || chosen.has(host.sim.name))) {
      doomed.push(host);
      continue;
    }
    const pods = host.sim.pods.filter(needsRoom);
    const holds =
      worth.of(demandOf(pods, width)) + (host.sim.openAt < 0 ? 0 : expectedFill(problem, host.sim.free, mix, strategy));
    if (reason)
      optional.push({ host, holds, gain: (worth.hostPrice(host) - holds * rateOf(host)) / (pods.length + 1) });
    else wanted -= holds;
  }
  for (const { host, holds } of optional.sort(
    (a, b) => a.gain - b.gain || compareText(a.host.sim.name, b.host.sim.name),
  )) {
    if (wanted > 0) wanted -= holds;
    else doomed.push(host);
  }
  return doomed;
}

/** Its price or, with a `largeFirst` of 1, the size of its largest pod. */
export function urgencyOf(worth: Worth, host: Host, largeFirst: number): number {
  const largest = host.sim.pods.reduce(
    (most, pod) => (needsRoom(pod) ? Math.max(most, worth.of(pod.cls.successor.amounts)) : most),
    0,
  );
  return largest ** largeFirst * worth.hostPrice(host) ** (1 - largeFirst);
}

/** By precedence; then the longest overdue, the empty before the rest; then those that save most and pack worst if late. */
export function inTurn({ worth, standing }: Problem, candidates: Candidate[], { largeFirst }: Strategy): Candidate[] {
  const keyed = candidates.map((candidate) => {
    const { host, reason } = candidate;
    // Nodes that drift together get their conditions a few seconds apart, which is no reason to order them.
    const due =
      reason === 'drifted' ? Math.floor(dueAt(host.machine!, reason) / 3_600_000) : dueAt(host.machine!, reason);
    const urgency = urgencyOf(worth, host, largeFirst);
    return {
      candidate,
      keys: [Object.keys(DEPROVISIONER_OF).indexOf(reason), standing.isEmpty(host) ? 0 : 1, due, -urgency],
    };
  });
  const compare = (a: number[], b: number[]) => a.reduce((order, key, index) => order || key - b[index]!, 0);
  return keyed
    .sort((a, b) => compare(a.keys, b.keys) || compareText(a.candidate.host.sim.name, b.candidate.host.sim.name))
    .map(({ candidate }) => candidate);
}

/** Those that save most for the room that their pods take. */
export function emptiestFirst({ worth, world }: Problem, candidates: readonly Candidate[]): Candidate[] {
  const load = ({ sim }: Host) => worth.of(demandOf(sim.pods.filter(needsRoom), world.cluster.classes.columns.length));
  const shares = new Map(
    candidates.map((candidate) => [candidate, load(candidate.host) / (worth.hostPrice(candidate.host) || 1)]),
  );
  return candidates.toSorted((a, b) => shares.get(a)! - shares.get(b)!);
}

export function chooseDoomed(problem: Problem, strategy: Strategy): Candidate[] {
  const reasons = new Map(problem.candidates.map(({ host, reason }) => [host, reason]));
  const byPool = new Map<string | undefined, Host[]>();
  for (const host of problem.hosts) append(byPool, host.pool?.name, host);
  const rateOf = goingRates(problem);
  const doomed = [...byPool.values()].flatMap((hosts) => doomedInPool(problem, hosts, reasons, strategy, rateOf));
  return inTurn(
    problem,
    doomed.map((host) => ({ host, reason: reasons.get(host)! })),
    strategy,
  );
}
