// ebb cannot choose where a pod lands, but it can choose which node's pods come next.
import { CPU, MEMORY } from '../simulator/model.ts';
import { needsRoom } from '../world/drain.ts';
import type { Candidate, Problem } from './problem.ts';
import type { Strategy } from './strategy.ts';
import { demandOf, type Vector } from './vectors.ts';

/** A node is full once it has less than this share of an average pod left, of either resource. */
const FULL = 0.25;
/** The budget shrinks with the pool, so the last waves are slow. This share of the nodes, the least urgent, is kept for them. */
const REAR = 0.2;

/** Returns a function that brings to `at` the node, of the next few, whose pods best even out the room that is left. */
export function lineup({ world, worth }: Problem, doomed: readonly Candidate[], { lookahead, thrift }: Strategy) {
  const [podCpu, podMemory] = [worth.averagePod[CPU]! || 1, worth.averagePod[MEMORY]! || 1];
  const leanOf = (amounts: Vector) => amounts[CPU]! / podCpu - amounts[MEMORY]! / podMemory;
  const choices = Math.ceil(lookahead * Math.sqrt(doomed.length));
  const rear = new Set(doomed.slice(Math.ceil((1 - REAR) * doomed.length)));
  // Expired nodes keep their order, and empty ones stay in front.
  const leans = new Map<Candidate, number>();
  for (const candidate of doomed) {
    const pods = candidate.host.sim.pods.filter(needsRoom);
    if (pods.length > 0 && candidate.reason !== 'expired')
      leans.set(candidate, leanOf(demandOf(pods, world.cluster.classes.columns.length)));
  }

  function leanOfRoom(): number {
    const { room, list } = world.cluster.openNodes;
    let lean = 0;
    for (let at = 0; at < list.length; at++) {
      if (room[2 * at]! < FULL * podCpu || room[2 * at + 1]! < FULL * podMemory) continue;
      lean += leanOf(list[at]!.free) - (1 - thrift) * leanOf(list[at]!.allocatable);
    }
    return lean;
  }

  return (queue: Candidate[], at: number): void => {
    const head = queue[at]!;
    if (!leans.has(head)) return;
    const wanted = leanOfRoom();
    let [best, leastMiss, fromRear] = [at, Infinity, true];
    for (let index = at; index < at + choices && queue[index]?.reason === head.reason; index++) {
      const [candidate, isRear] = [queue[index]!, rear.has(queue[index]!)];
      if (!leans.has(candidate) || candidate.host.pool !== head.host.pool) continue;
      const miss = Math.abs(wanted - leans.get(candidate)!);
      if (isRear === fromRear ? miss < leastMiss : fromRear) [best, leastMiss, fromRear] = [index, miss, isRear];
    }
    const chosen = queue[best]!;
    queue.copyWithin(at + 1, at, best)[at] = chosen;
  };
}
