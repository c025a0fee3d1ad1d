// ebb cannot choose where a pod lands, but it can choose which node's pods come next.
import { CPU, MEMORY } from '../simulator/model.ts';
import { needsRoom } from '../world/drain.ts';
import type { Candidate, Problem } from './problem.ts';
import { demandOf } from './vectors.ts';

/** A node is full once it has less than this share of an average pod left, of either resource. */
const FULL = 0.25;
/** As a share of the nodes that are considered for each turn. */
const MOST_OVERTAKEN = 0.75;

/** Returns a function that brings to `at` the node, of the next few, whose pods best even out the room that is left. */
export function nextNodePicker({ world, worth }: Problem, doomed: readonly Candidate[], lookahead: number) {
  const [podCpu, podMemory] = [worth.averagePod[CPU]! || 1, worth.averagePod[MEMORY]! || 1];
  const lean = (cpu: number, memory: number) => cpu / podCpu - memory / podMemory;
  const choices = Math.ceil(lookahead * Math.sqrt(doomed.length));
  // Expired nodes keep their order, and empty ones stay in front.
  const leans = new Map<Candidate, number>();
  for (const candidate of doomed) {
    const pods = candidate.host.sim.pods.filter(needsRoom);
    const demand = demandOf(pods, world.cluster.classes.columns.length);
    if (pods.length > 0 && candidate.reason !== 'expired') leans.set(candidate, lean(demand[CPU]!, demand[MEMORY]!));
  }
  // A lopsided node never matches, and must not be put off to the end, when its large pods would find no room.
  const overtaken = new Map<Candidate, number>();
  return (queue: Candidate[], at: number): void => {
    const { room, list } = world.cluster.openNodes;
    const head = queue[at]!;
    if (!leans.has(head) || (overtaken.get(head) ?? 0) >= MOST_OVERTAKEN * choices) return;
    let cpu = 0;
    let memory = 0;
    for (let node = 0; node < list.length; node++) {
      if (room[2 * node]! < FULL * podCpu || room[2 * node + 1]! < FULL * podMemory) continue;
      cpu += room[2 * node]!;
      memory += room[2 * node + 1]!;
    }
    let [best, leastLeft] = [at, Infinity];
    for (let index = at; index < at + choices && queue[index]?.reason === head.reason; index++) {
      const left = Math.abs(lean(cpu, memory) - (leans.get(queue[index]!) ?? Infinity));
      if (left < leastLeft && queue[index]!.host.pool === head.host.pool) [best, leastLeft] = [index, left];
    }
    for (let index = at; index < best; index++) overtaken.set(queue[index]!, (overtaken.get(queue[index]!) ?? 0) + 1);
    const chosen = queue[best]!;
    queue.copyWithin(at + 1, at, best)[at] = chosen;
  };
}
