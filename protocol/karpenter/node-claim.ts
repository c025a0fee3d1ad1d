// The v1 NodeClaim for a launch. Karpenter launches a claim as written: it inherits nothing from its pool.
import type { Labels } from '../cluster/scheduling.ts';
import type { Launch } from '../command.ts';
import { V1 } from '../kubernetes/karpenter.ts';
import { COMMAND, INSTANCE_TYPE, NODE_POOL } from '../names.ts';
import { minValues, narrow, pins, quantities } from './claim.ts';
import { HASH, HASH_VERSION, KNOWN_HASH_VERSION, templateHash } from './hash.ts';
import type { NodePool } from './node-pool.ts';

/** Nothing while the pool's annotation lags its template: the claim would be drifted from birth. */
function hashAnnotations({ metadata: { annotations }, spec: { template } }: NodePool): Labels | undefined {
  const computed = templateHash(template);
  const { [HASH]: hash = computed, [HASH_VERSION]: version = KNOWN_HASH_VERSION } = annotations;
  const { taints = [], startupTaints = [] } = template.spec;
  const checkable = version === KNOWN_HASH_VERSION && ![...taints, ...startupTaints].some((taint) => taint.timeAdded);
  return checkable && hash !== computed ? undefined : { [HASH]: hash, [HASH_VERSION]: version };
}

export function nodeClaim(pool: NodePool, launch: Launch, command: string) {
  const { name, uid } = pool.metadata;
  const { metadata, spec } = pool.spec.template;
  const hash = hashAnnotations(pool);
  if (!hash) return { refused: `NodePool ${name} has changed, and Karpenter has not yet updated its hash` };

  const { group, kind, name: nodeClass } = spec.nodeClassRef;
  const labels = {
    ...launch.labels,
    ...metadata?.labels,
    [NODE_POOL]: name,
    [`${group}/${kind.toLowerCase()}`]: nodeClass,
  };
  const pinned = pins(launch, labels);
  const leastTypes = minValues(spec.requirements, INSTANCE_TYPE);
  if ((pinned.get(INSTANCE_TYPE)?.length ?? Infinity) < leastTypes) {
    return { refused: `NodePool ${name} asks for a choice of at least ${leastTypes} instance types` };
  }
  return {
    claim: {
      apiVersion: V1,
      kind: 'NodeClaim',
      metadata: {
        name: launch.name,
        labels: { ...labels, [COMMAND]: command },
        annotations: { ...metadata?.annotations, ...hash },
        ownerReferences: [{ apiVersion: V1, kind: 'NodePool', name, uid, blockOwnerDeletion: true }],
      },
      spec: {
        ...spec,
        requirements: narrow(spec.requirements, pinned),
        resources: { requests: quantities(launch.requests) },
      },
    },
  };
}
