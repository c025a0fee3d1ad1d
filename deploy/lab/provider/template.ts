// What a pool of either API stamps on its claims.
import { NODE_POOL, PROVISIONER, PROVISIONER_HASH } from '../../../protocol/names.ts';
import type { NodePool, Pool } from '../objects.ts';
import { hashAnnotations } from './conditions.ts';

export const isNodePool = (pool: Pool): pool is NodePool => pool.kind === 'NodePool';

export function templateOf(pool: Pool) {
  if (isNodePool(pool)) {
    const { metadata, spec } = pool.spec.template;
    const { group, kind, name } = spec.nodeClassRef!;
    const labels = { ...metadata?.labels, [`${group}/${kind.toLowerCase()}`]: name, [NODE_POOL]: pool.metadata.name };
    const annotations = { ...metadata?.annotations, ...hashAnnotations(pool) };
    return { poolLabel: NODE_POOL, labels, annotations, spec, limits: pool.spec.limits };
  }
  const { labels, annotations, requirements = [], taints, startupTaints, kubeletConfiguration, limits } = pool.spec;
  const hash = pool.metadata.annotations?.[PROVISIONER_HASH];
  return {
    poolLabel: PROVISIONER,
    labels: { ...labels, [PROVISIONER]: pool.metadata.name },
    annotations: { ...annotations, ...(hash && { [PROVISIONER_HASH]: hash }) },
    spec: { requirements, taints, startupTaints, kubelet: kubeletConfiguration },
    limits: limits?.resources,
  };
}
