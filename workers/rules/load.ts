// How full nodes are, for people to look at. The simulator keeps its own, exact books.
import type { Resources } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';

/** Millicores, bytes and a count. */
export type Load = { cpu: number; memory: number; pods: number };

export const loadOf = ({ cpu = 0, memory = 0, pods = 0 }: Resources = {}): Load => ({ cpu, memory, pods });

export function addLoad(load: Load, { cpu = 0, memory = 0, pods = 0 }: Resources): Load {
  load.cpu += cpu;
  load.memory += memory;
  load.pods += pods;
  return load;
}

/** What the pods on each node request, by the node's name. */
export function loadsOf({ pods, tables }: ClusterState): Map<string, Load> {
  const loads = new Map(Array.from(tables.nodes.keys(), (name) => [name, loadOf()]));
  for (const { bound, node, shape } of pods.values()) {
    const load = bound && loads.get(node);
    if (load) addLoad(load, shape.requests);
  }
  return loads;
}
