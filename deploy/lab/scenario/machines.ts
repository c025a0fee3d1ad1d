import { HASH, HASH_VERSION, KNOWN_HASH_VERSION } from '../../../protocol/karpenter/hash.ts';
import { ARCH, CAPACITY_TYPE, HOSTNAME, INSTANCE_TYPE, NODE_POOL, ZONE } from '../../../protocol/names.ts';
import { parseKwok } from '../../../protocol/prices/kwok.ts';
import { kwokType } from '../catalog.ts';
import { condition, NODE_CLASS, ownedBy, type Node, type NodeClaim, type NodePool } from '../objects.ts';
import { hashAnnotations } from '../provider/conditions.ts';
import { FINALIZER, INITIALIZED, REGISTERED } from '../provider/launch.ts';
import { toQuantities } from '../provider/offers.ts';
import { BORN, blank } from './blank.ts';
import type { NodeSpec, PoolSpec } from './spec.ts';

const oneOf = (key: string, ...values: string[]) => ({ key, operator: 'In', values });

export function renderPool(pool: PoolSpec): NodePool {
  const { name, budget = '10%', weight, capacityTypes = ['on-demand'], taints } = pool;
  const requirements = [oneOf(ARCH, 'amd64'), oneOf(CAPACITY_TYPE, ...capacityTypes), ...(pool.requirements ?? [])];
  const spec = {
    weight,
    template: { spec: { nodeClassRef: NODE_CLASS, requirements, taints, expireAfter: 'Never' } },
    disruption: {
      consolidationPolicy: pool.onlyWhenEmpty ? 'WhenEmpty' : 'WhenEmptyOrUnderutilized',
      consolidateAfter: '0s',
      budgets: [{ nodes: budget }],
    },
  };
  const object = { ...blank('NodePool', { name }), spec };
  return { ...object, metadata: { ...object.metadata, annotations: hashAnnotations(object) } };
}

export function renderMachine(node: NodeSpec, pool: NodePool): [NodeClaim, Node] {
  const { name, machine, zone, capacityType = 'on-demand', drifted, expireAfter = 'Never' } = node;
  const type = parseKwok(name, [kwokType(machine)])[0]!;
  const size = { capacity: toQuantities(type.capacity), allocatable: toQuantities(type.allocatable) };
  const labels = {
    ...type.labels,
    [INSTANCE_TYPE]: machine.name,
    [ZONE]: zone,
    [CAPACITY_TYPE]: capacityType,
    [NODE_POOL]: pool.metadata.name,
    [`${NODE_CLASS.group}/${NODE_CLASS.kind.toLowerCase()}`]: NODE_CLASS.name,
  };
  const annotations = drifted ? { [HASH]: '1', [HASH_VERSION]: KNOWN_HASH_VERSION } : pool.metadata.annotations;
  const [providerID, finalizers, template] = [`kwok://${name}`, [FINALIZER], pool.spec.template.spec];
  const since = (type: string, reason = type) => ({ ...condition(type, 'True', reason), lastTransitionTime: BORN });
  const conditions = ['Launched', 'Registered', 'Initialized', 'Ready'].map((type) => since(type));
  if (drifted) conditions.push(since('Drifted', 'NodePoolDrifted'));

  const claim = {
    ...blank('NodeClaim', { name, labels, annotations, finalizers, ownerReferences: ownedBy(pool) }),
    spec: { ...template, expireAfter, requirements: [...template.requirements, oneOf(INSTANCE_TYPE, machine.name)] },
    status: { ...size, nodeName: name, providerID, conditions },
  };
  const nodeLabels = { ...labels, [HOSTNAME]: name, [REGISTERED]: 'true', [INITIALIZED]: 'true' };
  return [
    claim,
    {
      ...blank('Node', { name, labels: nodeLabels, finalizers, ownerReferences: ownedBy(claim) }),
      spec: { providerID, taints: template.taints },
      status: { ...size, conditions: [since('Ready')] },
    },
  ];
}
