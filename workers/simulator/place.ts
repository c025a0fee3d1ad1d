import type { Cluster } from './cluster.ts';
import type { Chooser } from './hints.ts';
import type { SimNode, SimPod } from './model.ts';

export type Landing = { pod: SimPod; node: SimNode };
export type Placed = { landed: Landing[]; failed: SimPod[] };

/**
 * Moves pods in turn, each taking up room for the next. One that fails stays where it was, as it would not be evicted.
 * The caller undoes it all with a checkpoint.
 */
export function place(
  cluster: Cluster,
  pods: Iterable<SimPod>,
  choose: Chooser,
  { stopAtFirstFailure = false } = {},
): Placed {
  const placed: Placed = { landed: [], failed: [] };
  for (const pod of pods) {
    const { node: from, demand } = pod;
    cluster.unbind(pod);
    const node = choose(pod);
    if (node) {
      cluster.bind(pod, node, pod.cls.successor);
      placed.landed.push({ pod, node });
      continue;
    }
    if (from) cluster.bind(pod, from, demand);
    placed.failed.push(pod);
    if (stopAtFirstFailure) break;
  }
  return placed;
}
