// The operator's controls, over a world as it was loaded.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import { Controls } from '../rules/controls/index.ts';
import { append } from '../rules/label-index.ts';
import type { World } from './world.ts';

const known = new WeakMap<World, Controls>();

export function controlsOf(world: World): Controls {
  const { state, machines, situation, cluster } = world;
  let controls = known.get(world);
  if (controls) return controls;
  let byNode: Map<string, PodFact[]> | undefined;
  const podsOn = (node: string) => {
    if (!byNode) {
      byNode = new Map();
      for (const pod of state.pods.values()) append(byNode, pod.node, pod);
    }
    return byNode.get(node) ?? [];
  };
  const [{ now, mode }, mayHaveWishes] = [situation, cluster.classes.all.some(({ shape }) => shape.wishes)];
  controls = new Controls({ state, machines, history: state.history, now, mode, podsOn, mayHaveWishes });
  known.set(world, controls);
  return controls;
}
