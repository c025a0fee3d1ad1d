// Provisioners and Machines, from the same options as `pool` and `machine`.
import { provisionerHash } from '../../protocol/karpenter/hash.ts';
import { ADOPTED, CAPACITY_TYPE, CARRIED, NODE_POOL, PROVISIONER, PROVISIONER_HASH } from '../../protocol/names.ts';
import { expression, machine as nodeClaimAndNode, object, ownedBy } from './objects.ts';

const API = 'karpenter.sh/v1alpha5';

/** Adopted, with `switches` carried over, unless told otherwise. */
export function provisioner(name = 'default', options = {}) {
  const { adopted = true, switches = { consolidation: { enabled: true } }, hashed = true, labels, taints } = options;
  const { requirements = [expression(CAPACITY_TYPE, 'In', 'on-demand')] } = options;
  const spec = { labels, taints, requirements, providerRef: { name: 'default' }, ...options.spec };
  const annotations = {
    ...(hashed && { [PROVISIONER_HASH]: provisionerHash(spec) }),
    ...(adopted && { [ADOPTED]: 'true', [CARRIED]: JSON.stringify(switches) }),
    ...options.annotations,
  };
  return object(API, 'Provisioner', name, { metadata: { annotations }, spec: { ...spec, ...(!adopted && switches) } });
}

/** A Machine and its Node. Drift shows only in its hash, as when Karpenter's own check is off. */
export function machine(name, options = {}) {
  const { pool = 'default', drifted, hash = drifted ? '1' : provisionerHash({}), kubelet, taints } = options;
  const [claim, node] = nodeClaimAndNode(name, { ...options, drifted: false });
  for (const { labels } of [claim.metadata, node.metadata]) {
    delete labels[NODE_POOL];
    labels[PROVISIONER] = pool;
  }
  for (const condition of claim.status.conditions) condition.type = condition.type.replace(/^(?!Ready)/, 'Machine');
  const made = {
    ...claim,
    apiVersion: API,
    kind: 'Machine',
    metadata: { ...claim.metadata, annotations: hash ? { [PROVISIONER_HASH]: hash } : {} },
    spec: { requirements: claim.spec.requirements, taints, kubelet },
  };
  node.metadata.ownerReferences = ownedBy(made);
  return [made, node];
}
