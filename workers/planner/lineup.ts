// ebb cannot choose where a pod lands, but it can choose which node's pods come next.
import { CPU, MEMORY } from '../simulator/model.ts';
import { needsRoom } from '../world/drain.ts';
import type { Host } from '../world/world.ts';
import type { Candidate, Problem } from './problem.ts';
import type { Strategy } from './strategy.ts';
import { urgencyOf } from './survivors.ts';
import { demandOf, type Vector } from './vectors.ts';

/** A node is full once it has less than this share of an average pod left, of either resource. */
const FULL = 0.25;
/**
 * The last nodes to go should be cheap, since the budget has shrunk with the pool by then, and have small pods, since
 * only gaps are left. So many are kept for the end: a share of those that go, or of those that stay if that is more.
 */
const REAR = { ofDoomed: 0.2, ofStaying: 0.5, largeFirst: 0.45 };

function rearOf({ worth, hosts }: Problem, doomed: readonly Candidate[]): Set<Candidate> {
  const size = Math.max(REAR.ofDoomed * doomed.length, REAR.ofStaying * (hosts.length - doomed.length));
  return new Set(
    doomed
      .filter(({ reason }) => reason === doomed.at(-1)!.reason && reason !== 'expired')
      .map((candidate) => ({ candidate, urgency: urgencyOf(worth, candidate.host, REAR.largeFirst) }))
      .filter(({ urgency }) => urgency > 0)
      .sort((a, b) => a.urgency - b.urgency)
      .slice(0, size)
      .map(({ candidate }) => candidate),
  );
}

/** `pick` brings to `at` the node, of the next few in `order`, whose pods best even out the room that is left. */
export function lineup(problem: Problem, doomed: readonly Candidate[], { lookahead, thrift }: Strategy) {
  const { world, worth } = problem;
  const [podCpu, podMemory] = [worth.averagePod[CPU]! || 1, worth.averagePod[MEMORY]! || 1];
  const leanOf = (amounts: Vector) => amounts[CPU]! / podCpu - amounts[MEMORY]! / podMemory;
  const choices = Math.ceil(lookahead * Math.sqrt(doomed.length));
  const rear = rearOf(problem, doomed);
  // Expired nodes keep their order, and empty ones stay in front.
  const leans = new Map<Candidate, { lean: number; isRear: boolean; pool: Host['pool'] }>();
  for (const candidate of doomed) {
    const { sim, pool } = candidate.host;
    const pods = sim.pods.filter(needsRoom);
    if (pods.length === 0 || candidate.reason === 'expired') continue;
    const lean = leanOf(demandOf(pods, world.cluster.classes.columns.length));
    leans.set(candidate, { lean, isRear: rear.has(candidate), pool });
  }

  function leanOfRoom(): number {
    const { room, size, list } = world.cluster.openNodes;
    const leastCpu = FULL * podCpu;
    const leastMemory = FULL * podMemory;
    let cpu = 0;
    let memory = 0;
    for (let at = 0; at < 2 * list.length; at += 2) {
      if (room[at]! < leastCpu || room[at + 1]! < leastMemory) continue;
      cpu += room[at]! - (1 - thrift) * size[at]!;
      memory += room[at + 1]! - (1 - thrift) * size[at + 1]!;
    }
    return leanOf([cpu, memory]);
  }

  function pick(queue: Candidate[], at: number): void {
    const head = queue[at]!;
    if (!leans.has(head)) return;
    const wanted = leanOfRoom();
    let best = at;
    let leastMiss = Infinity;
    let fromRear = true;
    for (let index = at; index < at + choices && queue[index]?.reason === head.reason; index++) {
      const other = leans.get(queue[index]!);
      if (!other || other.pool !== head.host.pool) continue;
      const miss = Math.abs(wanted - other.lean);
      if (other.isRear === fromRear ? miss >= leastMiss : !fromRear) continue;
      best = index;
      leastMiss = miss;
      fromRear = other.isRear;
    }
    const chosen = queue[best]!;
    queue.copyWithin(at + 1, at, best)[at] = chosen;
  }

  return { order: doomed.toSorted((a, b) => Number(rear.has(a)) - Number(rear.has(b))), pick };
}
