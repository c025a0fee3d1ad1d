// Terse builders of raw Kubernetes objects, valid for a real API server. Builders of several objects return a list;
// `stateOf` and the lab take lists at any depth.
//
//   const objects = [pool(), machine('a'), machine('b', { cpu: 8 }), workload('web', ['a', 'a', 'b'], { cpu: 1 })];
//   const state = stateOf(objects, [instanceType('medium', { cpu: 4, price: 0.2 })]);
//
// Memory is in GiB if given as a number. `spec`, `status` and `metadata` options are spread over what is built.
import { ClusterState, ONLY } from '../../protocol/cluster/state.ts';
import { kindOf } from '../../protocol/kubernetes/kinds.ts';
import { ADOPTED, ARCH, CAPACITY_TYPE, HOSTNAME, INSTANCE_TYPE, NODE_POOL, OS, ZONE } from '../../protocol/names.ts';
import { parseKwok } from '../../protocol/prices/kwok.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';

/** When objects were created, unless told otherwise, and a time a week later. */
export const CREATED = '2026-01-01T00:00:00Z';
export const NOW = Date.parse('2026-01-08T00:00:00Z');
export const ZONES = ['zone-a', 'zone-b', 'zone-c'];
export const DRIVER = 'disk.example.com';

const NODE_CLASS = { group: 'karpenter.kwok.sh', kind: 'KWOKNodeClass', name: 'default' };

const OLD_HASH = { 'karpenter.sh/nodepool-hash': '1', 'karpenter.sh/nodepool-hash-version': 'v3' };

const gib = (memory) => (typeof memory === 'number' ? `${memory}Gi` : memory);
const condition = (type, status = 'True', reason = type) => ({
  type,
  status,
  reason,
  message: '',
  lastTransitionTime: CREATED,
});

export const expression = (key, operator, ...values) => ({ key, operator, ...(values.length > 0 && { values }) });

export function object(apiVersion, kind, name, { metadata = {}, ...rest } = {}) {
  const uid = ['uid', kind.toLowerCase(), metadata.namespace, name].filter(Boolean).join('-');
  return { apiVersion, kind, metadata: { name, uid, creationTimestamp: CREATED, ...metadata }, ...rest };
}

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [
  { apiVersion, kind, name, uid, controller: true },
];

export const namespace = (name, labels = {}) => object('v1', 'Namespace', name, { metadata: { labels } });

/** Adopted, and so fenced, unless told otherwise. `budgets` are those beside the fence. */
export function pool(name = 'default', options = {}) {
  const { adopted = true, budgets = [{ nodes: '100%' }], expireAfter = 'Never', labels, taints, disruption } = options;
  const { requirements = [expression(CAPACITY_TYPE, 'In', 'on-demand')] } = options;
  return object('karpenter.sh/v1', 'NodePool', name, {
    metadata: { annotations: adopted ? { [ADOPTED]: 'true' } : {}, ...options.metadata },
    spec: {
      template: { metadata: { labels }, spec: { nodeClassRef: NODE_CLASS, requirements, taints, expireAfter } },
      disruption: {
        consolidationPolicy: 'WhenEmptyOrUnderutilized',
        consolidateAfter: '0s',
        budgets: adopted ? [...budgets, { nodes: '0' }] : budgets,
        ...disruption,
      },
      ...options.spec,
    },
    status: {
      conditions: ['ValidationSucceeded', 'NodeClassReady', 'Ready'].map((type) => condition(type)),
      ...options.status,
    },
  });
}

/** A plain node. `zone: null` leaves the label off. */
export function node(name, options = {}) {
  const { cpu = 4, memory = 16, pods = 110, resources, zone = ZONES[0], type, ready = true } = options;
  const size = { cpu: String(cpu), memory: gib(memory), pods: String(pods), ...resources };
  const labels = {
    [HOSTNAME]: name,
    [ARCH]: 'amd64',
    [OS]: 'linux',
    ...(zone && { [ZONE]: zone }),
    ...(type && { [INSTANCE_TYPE]: type }),
    ...options.labels,
  };
  return object('v1', 'Node', name, {
    metadata: { labels, annotations: options.annotations, ...options.metadata },
    spec: { taints: options.taints, unschedulable: options.cordoned, ...options.spec },
    status: {
      capacity: size,
      allocatable: size,
      conditions: [condition('Ready', ready ? 'True' : 'False')],
      ...options.status,
    },
  });
}

/** An initialised NodeClaim and its Node, both of this name. Takes the options of `node` too. */
export function machine(name, options = {}) {
  const { pool = 'default', type = 'medium', capacityType = 'on-demand', expireAfter = 'Never', drifted } = options;
  const { createdAt = CREATED, lastPodEventAt } = options;
  const providerID = `kwok://${name}`;
  const shared = { creationTimestamp: createdAt, finalizers: ['karpenter.sh/termination'] };
  const made = node(name, {
    ...options,
    type,
    labels: {
      [NODE_POOL]: pool,
      [CAPACITY_TYPE]: capacityType,
      'karpenter.kwok.sh/kwoknodeclass': NODE_CLASS.name,
      ...options.labels,
    },
    metadata: { ...shared, ...options.metadata },
    spec: { providerID, ...options.spec },
  });
  const { [HOSTNAME]: _, ...labels } = made.metadata.labels;
  const conditions = ['Launched', 'Registered', 'Initialized', 'Ready'].map((each) => condition(each));
  const claim = object('karpenter.sh/v1', 'NodeClaim', name, {
    // Karpenter, and so the lab, takes the condition off a claim whose hash does not bear it out.
    metadata: { ...shared, labels, annotations: drifted ? OLD_HASH : undefined, ...options.metadata },
    spec: { nodeClassRef: NODE_CLASS, requirements: [expression(INSTANCE_TYPE, 'In', type)], expireAfter },
    status: {
      providerID,
      nodeName: name,
      capacity: made.status.capacity,
      allocatable: made.status.allocatable,
      lastPodEventTime: lastPodEventAt,
      conditions: drifted ? [...conditions, condition('Drifted', 'True', 'NodePoolDrifted')] : conditions,
    },
  });
  Object.assign(made.metadata.labels, { 'karpenter.sh/registered': 'true', 'karpenter.sh/initialized': 'true' });
  made.metadata.ownerReferences = ownedBy(claim);
  return [claim, made];
}

export const container = (name, requests = {}, fields = {}) => ({
  name,
  image: 'app:1',
  resources: { requests },
  ...fields,
});

/** `claims` names volume claims to mount. */
function podSpec({ cpu = '100m', memory = '128Mi', requests, claims, spec }) {
  return {
    containers: [container('app', { cpu: String(cpu), memory: gib(memory), ...requests })],
    volumes: claims?.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
    ...spec,
  };
}

/** Running on `node`, or pending with none. It has no controller unless given an `owner` object. */
export function pod(name, options = {}) {
  const { node: nodeName, namespace = 'default', labels, annotations, owner, ready = true, terminating } = options;
  return object('v1', 'Pod', name, {
    metadata: {
      namespace,
      labels,
      annotations,
      ownerReferences: owner && ownedBy(owner),
      deletionTimestamp: terminating ? CREATED : undefined,
      ...options.metadata,
    },
    spec: { ...podSpec(options), nodeName: nodeName || undefined },
    status: {
      ...(nodeName
        ? { phase: 'Running', startTime: CREATED, conditions: [condition('Ready', ready ? 'True' : 'False')] }
        : { phase: 'Pending' }),
      ...options.status,
    },
  });
}

/**
 * A controller and its pods `name-0`, `name-1`…, one on each of `nodes`; `null` there is a pending pod. All are labelled
 * `app: name`. Takes the options of `pod` too. `kind` is ReplicaSet, StatefulSet, DaemonSet, Job or ReplicationController.
 */
export function workload(name, nodes, options = {}) {
  const { kind = 'ReplicaSet', namespace = 'default', annotations } = options;
  const labels = { app: name, ...options.labels };
  const replicas = nodes.length;
  const spec = { ...options.spec, ...(kind === 'Job' && { restartPolicy: 'Never' }) };
  const ofKind = {
    ReplicaSet: { replicas },
    StatefulSet: { replicas, serviceName: name, podManagementPolicy: 'Parallel', updateStrategy: { type: 'OnDelete' } },
    DaemonSet: { updateStrategy: { type: 'OnDelete' } },
    Job: { parallelism: replicas, manualSelector: true },
    ReplicationController: { replicas, selector: labels },
  };
  const apiVersion = { Job: 'batch/v1', ReplicationController: 'v1' }[kind] ?? 'apps/v1';
  const owner = object(apiVersion, kind, name, {
    metadata: { namespace, labels },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels, annotations }, spec: podSpec({ ...options, spec }) },
      ...ofKind[kind],
    },
  });
  return [owner, ...nodes.map((node, index) => pod(`${name}-${index}`, { ...options, spec, labels, owner, node }))];
}

/** Covers the workload of the same name, whose `pods` are all healthy, and allows `allowed` of them to go. */
export function pdb(name, options = {}) {
  const { allowed = 0, pods = Math.max(1, allowed), namespace = 'default', selector = { app: name } } = options;
  return object('policy/v1', 'PodDisruptionBudget', name, {
    metadata: { namespace, generation: 1, ...options.metadata },
    spec: { selector: { matchLabels: selector }, maxUnavailable: allowed, ...options.spec },
    status: {
      observedGeneration: 1,
      disruptionsAllowed: allowed,
      currentHealthy: pods,
      desiredHealthy: pods - allowed,
      expectedPods: pods,
      ...options.status,
    },
  });
}

export const service = (name, selector = { app: name }, namespace = 'default') =>
  object('v1', 'Service', name, { metadata: { namespace }, spec: { selector, clusterIP: 'None' } });

/** A claim, for a pod's `claims`, bound to a volume of the same name. `zone`, or any `terms`, hold it to some nodes. */
export function volume(name, options = {}) {
  const { namespace = 'default', zone, driver = DRIVER, accessMode = 'ReadWriteOnce', labels } = options;
  const { terms = zone && [{ matchExpressions: [expression(ZONE, 'In', zone)] }] } = options;
  const [accessModes, size] = [[accessMode], { storage: '1Gi' }];
  const claim = object('v1', 'PersistentVolumeClaim', name, {
    metadata: { namespace, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
    spec: { accessModes, resources: { requests: size }, storageClassName: '', volumeName: name },
    status: { phase: 'Bound' },
  });
  const disk = object('v1', 'PersistentVolume', name, {
    metadata: { labels },
    spec: {
      accessModes,
      capacity: size,
      claimRef: { namespace, name },
      csi: { driver, volumeHandle: name },
      nodeAffinity: terms && { required: { nodeSelectorTerms: terms } },
      ...options.spec,
    },
    status: { phase: 'Bound' },
  });
  return [claim, disk];
}

/** How many volumes of each driver a node can attach. */
export const attachLimits = (nodeName, limits) =>
  object('storage.k8s.io/v1', 'CSINode', nodeName, {
    spec: {
      drivers: Object.entries(limits).map(([name, count]) => ({ name, nodeID: nodeName, allocatable: { count } })),
    },
  });

/** An entry of a kwok catalog. `cpu` and `memory` are what pods can use, as for `machine`: kwok's reserve comes on top. */
export function instanceType(name, options = {}) {
  const { cpu = 4, memory = 4 * cpu, pods = 110, price = 0.05 * cpu, resources, architecture = 'amd64' } = options;
  const { zones = ZONES, capacityType = 'on-demand', available = true } = options;
  return {
    name,
    architecture,
    operatingSystems: ['linux'],
    resources: { cpu: `${cpu * 1000 + 100}m`, memory: `${memory * 1024 + 10}Mi`, pods: String(pods), ...resources },
    offerings: zones.map((zone) => ({
      Price: price,
      Available: available,
      Requirements: [expression(CAPACITY_TYPE, 'In', capacityType), expression(ZONE, 'In', zone)],
    })),
  };
}

/** `catalog` is a list of `instanceType`s. Objects of kinds that ebb does not read are passed over. */
export function stateOf(objects, catalog?): ClusterState {
  const [state, reducer] = [new ClusterState(), new Reducer()];
  for (const each of objects.flat(Infinity)) {
    const kind = kindOf(each);
    if (kind) state.apply(reducer.reduce(kind, each));
  }
  if (catalog) {
    const types = parseKwok('catalog', catalog);
    state.apply({
      table: 'catalog',
      key: ONLY,
      fact: { source: 'test', region: null, date: null, builtIn: false, types },
    });
  }
  return state;
}

/** A Deployment of one replica. Its controller makes the rest. `spec` is the pod's, and `strategy` its own. */
export function deployment(name, options = {}) {
  const { namespace = 'default', annotations, strategy } = options;
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec(options) };
  return object('apps/v1', 'Deployment', name, {
    metadata: { namespace, annotations },
    spec: { replicas: 1, strategy, selector: { matchLabels: labels }, template },
  });
}
