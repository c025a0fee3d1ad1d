import type { PodShape } from '../../../protocol/cluster/scheduling.ts';
import { CORDON_TAINT } from '../../../protocol/names.ts';
import { untolerated } from '../../../protocol/selectors.ts';
import type { NodeSpec, Refusal } from '../model.ts';

export function taintRefusal({ tolerations }: PodShape, { taints }: Pick<NodeSpec, 'taints'>): Refusal | undefined {
  const [taint] = untolerated(tolerations, taints);
  if (!taint) return undefined;
  const object = `${taint.key}${taint.value && `=${taint.value}`}:${taint.effect}`;
  return {
    code: 'taint',
    rule: taint.key === CORDON_TAINT ? 'the node is cordoned' : `it does not tolerate ${object}`,
    object,
  };
}
