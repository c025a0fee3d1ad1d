import type { PodShape } from '../../../protocol/cluster/scheduling.ts';
import { describeSelector, matchesNode, selects } from '../../../protocol/selectors.ts';
import type { NodeSpec, Refusal } from '../model.ts';

export function nodeAffinityRefusal(shape: PodShape, node: Pick<NodeSpec, 'name' | 'labels'>): Refusal | undefined {
  if (matchesNode(shape, node)) return undefined;
  if (!selects(shape.nodeSelector, node.labels)) {
    const object = describeSelector(shape.nodeSelector);
    return { code: 'node-affinity', rule: `its node selector needs ${object}`, object };
  }
  const object = (shape.nodeAffinity ?? [])
    .map(({ labels, fields }) => describeSelector([...labels, ...fields]))
    .join(' or ');
  return { code: 'node-affinity', rule: `its node affinity needs ${object}`, object };
}
