// The v1 NodeClaim for a launch. Karpenter launches a claim as written: it inherits nothing from its pool.
import type { Labels, Resources } from '../cluster/scheduling.ts';
import type { Launch } from '../command.ts';
import { CAPACITY_TYPE, COMMAND, INSTANCE_TYPE, NODE_POOL, ZONE } from '../names.ts';
import { HASH, HASH_VERSION, KNOWN_HASH_VERSION, templateHash } from './hash.ts';
import { API_VERSION, type NodePool, type Template } from './node-pool.ts';

type Requirement = Template['spec']['requirements'][number];

/** Some providers name the node after the claim, and a host name is a label value of at most 63 characters. */
const MAX_PREFIX = 40;

/** The same for every attempt, so that a repeated create is harmless. */
export const claimName = (pool: string, command: string, index: number) =>
  `${pool.slice(0, MAX_PREFIX).replace(/[.-]+$/, '')}-${command}-${index}`;

/** Nothing while the pool's annotation lags its template: the claim would be drifted from birth. */
function hashAnnotations({ metadata: { annotations }, spec: { template } }: NodePool): Labels | undefined {
  const computed = templateHash(template);
  const { [HASH]: hash = computed, [HASH_VERSION]: version = KNOWN_HASH_VERSION } = annotations;
  const { taints = [], startupTaints = [] } = template.spec;
  const checkable = version === KNOWN_HASH_VERSION && ![...taints, ...startupTaints].some((taint) => taint.timeAdded);
  return checkable && hash !== computed ? undefined : { [HASH]: hash, [HASH_VERSION]: version };
}

/** The values that the claim allows for each key that it narrows. */
function pins(launch: Launch, labels: Labels): Map<string, string[]> {
  const pinned = new Map(Object.entries(labels).map(([key, value]) => [key, [value]]));
  pinned.set(CAPACITY_TYPE, [launch.capacityType]);
  if (launch.zone !== null) pinned.set(ZONE, [launch.zone]);
  if (launch.instanceType !== null) {
    pinned.set(INSTANCE_TYPE, [...new Set([launch.instanceType, ...launch.alternatives])]);
  }
  return pinned;
}

const minValues = (requirements: Requirement[], key: string) =>
  Math.max(0, ...requirements.map((entry) => (entry.key === key ? (entry.minValues ?? 0) : 0)));

function narrow(requirements: Requirement[], pinned: Map<string, string[]>): Requirement[] {
  const narrowed = [...pinned].map(([key, values]) => {
    // The API refuses a minimum above the number of values, and a forecast holds for one zone only.
    const least = Math.min(minValues(requirements, key), values.length);
    return { key, operator: 'In', values, ...(least > 0 && { minValues: least }) };
  });
  return [...requirements.filter(({ key }) => !pinned.has(key)), ...narrowed];
}

const quantities = (resources: Resources) =>
  Object.fromEntries(
    Object.entries(resources)
      .filter(([, amount]) => amount > 0)
      .map(([name, amount]) => [name, name === 'cpu' ? `${amount}m` : `${amount}`]),
  );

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
      apiVersion: API_VERSION,
      kind: 'NodeClaim',
      metadata: {
        name: launch.name,
        labels: { ...labels, [COMMAND]: command },
        annotations: { ...metadata?.annotations, ...hash },
        ownerReferences: [{ apiVersion: API_VERSION, kind: 'NodePool', name, uid, blockOwnerDeletion: true }],
      },
      spec: {
        ...spec,
        requirements: narrow(spec.requirements, pinned),
        resources: { requests: quantities(launch.requests) },
      },
    },
  };
}
