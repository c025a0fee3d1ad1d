import { HOSTNAME, ZONE } from '../../../protocol/names.ts';
import { GPU } from '../catalog.ts';
import { condition, ownedBy, type KubeObject } from '../objects.ts';
import { BORN, blank } from './blank.ts';
import { APP_NAMESPACE as namespace, type AppSpec, type NodeSpec, type Size } from './spec.ts';

const RUNNING = {
  phase: 'Running',
  startTime: BORN,
  conditions: ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'].map((type) => ({
    ...condition(type),
    lastTransitionTime: BORN,
  })),
};
const STORAGE = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
const VOLUME_CLAIM = { ...STORAGE, resources: { requests: { storage: '10Gi' } } };

function containers(name: string, { milliCpu, memoryMib, gpus }: Size) {
  const limits = gpus ? { [GPU]: `${gpus}` } : undefined;
  const requests = { cpu: `${milliCpu}m`, memory: `${memoryMib}Mi`, ...limits };
  return [{ name: 'main', image: `example.test/${name}`, resources: { requests, limits } }];
}

function placement({ name, rule }: AppSpec): object {
  const labelSelector = { matchLabels: { app: name } };
  if (!rule) return {};
  if (rule === 'one-per-node') {
    const terms = [{ topologyKey: HOSTNAME, labelSelector }];
    return { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } } };
  }
  const whenUnsatisfiable = rule === 'zone-spread' ? 'DoNotSchedule' : 'ScheduleAnyway';
  return { topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable, labelSelector }] };
}

function podOf(owner: KubeObject, index: number, node: NodeSpec, spec: object) {
  const { name, namespace } = owner.metadata;
  return {
    ...blank('Pod', { name: `${name}-${index}`, namespace, labels: { app: name }, ownerReferences: ownedBy(owner) }),
    spec: { ...spec, nodeName: node.name },
    status: RUNNING,
  };
}

function workload(
  kind: 'ReplicaSet' | 'StatefulSet' | 'DaemonSet',
  name: string,
  namespace: string,
  pod: object,
  rest: object,
) {
  const labels = { app: name };
  // OnDelete, or the controller would replace pods that carry no revision of its own.
  const strategy = kind !== 'ReplicaSet' && { updateStrategy: { type: 'OnDelete' } };
  const spec = {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: pod },
    ...strategy,
    ...rest,
  };
  return { ...blank(kind, { name, namespace }), spec };
}

export function renderDaemon(daemon: Size & { name: string }, nodes: NodeSpec[]): KubeObject[] {
  const spec = { containers: containers(daemon.name, daemon), tolerations: [{ operator: 'Exists' }] };
  const set = workload('DaemonSet', daemon.name, 'kube-system', spec, {});
  return [set, ...nodes.map((node, index) => podOf(set, index, node, spec))];
}

function zonalVolume(name: string, zone: string): KubeObject[] {
  const terms = [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }];
  const volume = {
    ...STORAGE,
    capacity: VOLUME_CLAIM.resources.requests,
    claimRef: { namespace, name },
    csi: { driver: 'disk.example.test', volumeHandle: name },
    nodeAffinity: { required: { nodeSelectorTerms: terms } },
  };
  const annotations = { 'pv.kubernetes.io/bind-completed': 'yes' };
  const status = { phase: 'Bound' } as object;
  return [
    { ...blank('PersistentVolume', { name }), spec: volume, status },
    {
      ...blank('PersistentVolumeClaim', { name, namespace, annotations }),
      spec: { ...VOLUME_CLAIM, volumeName: name },
      status,
    },
  ];
}

function budget({ name, replicas: { length }, maxUnavailable }: AppSpec): KubeObject[] {
  if (maxUnavailable === undefined) return [];
  const share = typeof maxUnavailable === 'number' ? maxUnavailable : (length * parseInt(maxUnavailable)) / 100;
  const allowed = Math.min(length, Math.ceil(share));
  const status = {
    disruptionsAllowed: allowed,
    currentHealthy: length,
    desiredHealthy: length - allowed,
    expectedPods: length,
  };
  const spec = { maxUnavailable, selector: { matchLabels: { app: name } } };
  return [{ ...blank('PodDisruptionBudget', { name, namespace }), spec, status: status as object }];
}

export function renderApp(app: AppSpec): KubeObject[] {
  const { name, nodeSelector, tolerations, replicas } = app;
  const spec = { containers: containers(name, app), nodeSelector, tolerations, ...placement(app) };
  if (!app.stateful) {
    const set = workload('ReplicaSet', name, namespace, spec, { replicas: replicas.length });
    return [set, ...budget(app), ...replicas.map((node, index) => podOf(set, index, node, spec))];
  }
  const set = workload('StatefulSet', name, namespace, spec, {
    replicas: replicas.length,
    serviceName: name,
    podManagementPolicy: 'Parallel',
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: VOLUME_CLAIM }],
  });
  const members = replicas.flatMap((node, index) => {
    const claimName = `data-${name}-${index}`;
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName } }];
    return [...zonalVolume(claimName, node.zone), podOf(set, index, node, { ...spec, volumes })];
  });
  return [set, ...budget(app), ...members];
}
