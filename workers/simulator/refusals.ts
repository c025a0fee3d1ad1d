// The slow path, taken only when someone asks why a pod has nowhere to go.
import type { Blocker } from '../../protocol/command.ts';
import { FITS, resourceRefusal, shortColumn } from './filters/resources.ts';
import type { PodClass, Refusal, SimNode, SimPod } from './model.ts';
import { placementRefusal } from './placement.ts';
import type { Scheduler } from './scheduler.ts';
import { volumesOf } from './volumes.ts';

const MOST_CAUSES_NAMED = 3;
const NO_FIT = 'fits no other node';

/** Of a message that was stored, as that of a give-back is. */
export const tellsOfNoRoom = (message: string | undefined) => message?.includes(NO_FIT) === true;

/** The filters that stop a class on some nodes, with how many each stops; the last one reached comes first. */
export function refusalsOf(
  scheduler: Scheduler,
  cls: PodClass,
  nodes: readonly SimNode[],
): (Refusal & { nodes: number })[] {
  const { cluster } = scheduler;
  const [placement, rules, { amounts }] = [cluster.placementOf(cls), scheduler.rulesOf(cls), cls.successor];
  for (const rule of rules) rule.prepare?.();
  // A stage is a filter's place in line: the placement, then each resource, then each rule.
  const firstRule = 1 + amounts.length;
  const counts = new Int32Array(firstRule + rules.length);
  const examples: SimNode[] = [];
  for (const node of nodes) {
    let stage = 0;
    if (placement.on(node).allowed) {
      const column = shortColumn(amounts, node.free);
      const rule = column === FITS ? rules.findIndex((each) => !each.admits(node)) : 0;
      if (rule < 0) continue;
      stage = column === FITS ? firstRule + rule : 1 + column;
    }
    if (counts[stage]!++ === 0) examples[stage] = node;
  }
  const refusal = (stage: number, node: SimNode) => {
    if (stage === 0) return placementRefusal(cls.shape, volumesOf(cls.shape, cluster.state), node)!;
    return stage < firstRule
      ? resourceRefusal(cluster.classes.columns, amounts, stage - 1)
      : rules[stage - firstRule]!.refusal(node);
  };
  return examples.flatMap((node, stage) => [{ ...refusal(stage, node), nodes: counts[stage]! }]).reverse();
}

/** Names the filter that stopped the pod on the nodes that came closest, then the others. */
export function whyNoRoom(scheduler: Scheduler, pod: SimPod): Blocker {
  const { cluster } = scheduler;
  const refusals = cluster.tentatively(() => {
    cluster.unbind(pod);
    return refusalsOf(scheduler, pod.cls, cluster.open);
  });
  const [closest] = refusals;
  if (!closest) return { code: 'no-other-node', message: `${pod.key} has no other node to go to`, pod: pod.key };
  const causes = refusals
    .slice(0, MOST_CAUSES_NAMED)
    .map(({ rule, nodes }) => `${rule} (${nodes} ${nodes === 1 ? 'node' : 'nodes'})`);
  return {
    code: closest.code,
    message: `${pod.key} ${NO_FIT}: ${causes.join('; ')}`,
    pod: pod.key,
    ...(closest.object && { object: closest.object }),
  };
}
