// Kubernetes objects as the lab sees them: whole, and typed only as far as it reads them.
import type { Collection, Target } from '../../actors/kubernetes/client.ts';
import type { Labels } from '../../protocol/cluster/scheduling.ts';

export type Quantities = Record<string, string>;
export type Taint = { key: string; value?: string; effect: string };
export type Requirement = { key: string; operator: string; values?: string[] };
export type Condition = {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
};
export type OwnerReference = { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean };

export type Metadata = {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Labels;
  annotations?: Labels;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
};

export type KubeObject<Spec = object, Status = object> = {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: Spec;
  status?: Status & { conditions?: Condition[]; observedGeneration?: number };
};
type WithSpec<Spec, Status = object> = KubeObject<Spec, Status> & { spec: Spec };

export type ClaimSpec = {
  nodeClassRef?: { group: string; kind: string; name: string };
  requirements: Requirement[];
  resources?: { requests?: Quantities };
  taints?: Taint[];
  startupTaints?: Taint[];
  expireAfter?: string;
  terminationGracePeriod?: string;
};
type Size = { capacity?: Quantities; allocatable?: Quantities };

export type Pod = WithSpec<
  { nodeName?: string; tolerations?: Partial<Taint & { operator: string }>[] },
  { phase?: string }
>;
export type Node = WithSpec<{ providerID?: string; taints?: Taint[]; unschedulable?: boolean }, Size>;
export type NodeClaim = WithSpec<
  ClaimSpec,
  Size & { providerID?: string; nodeName?: string; lastPodEventTime?: string }
>;
export type NodePool = WithSpec<{
  template: { metadata?: { labels?: Labels; annotations?: Labels }; spec: ClaimSpec };
  weight?: number;
  limits?: Quantities;
  disruption?: { budgets?: { nodes: string }[] };
}>;

export type Provisioner = WithSpec<
  Pick<ClaimSpec, 'taints' | 'startupTaints'> & {
    requirements?: Requirement[];
    labels?: Labels;
    annotations?: Labels;
    kubeletConfiguration?: object;
    weight?: number;
    limits?: { resources?: Quantities };
  }
>;
export type Pool = NodePool | Provisioner;

/** The kinds of each of Karpenter's APIs. The lab types a Machine as a NodeClaim, with which it shares all that is read. */
export const KARPENTER_KINDS = {
  v1: { pool: 'NodePool', claim: 'NodeClaim' },
  v1alpha5: { pool: 'Provisioner', claim: 'Machine' },
} as const;
export type KarpenterApi = keyof typeof KARPENTER_KINDS;

export const NODE_CLASS = { group: 'karpenter.kwok.sh', kind: 'KWOKNodeClass', name: 'default' };

const namespaced = (apiVersion: string, plural: string) => ({ apiVersion, plural, namespaced: true });
const clusterWide = (apiVersion: string, plural: string) => ({ apiVersion, plural, namespaced: false });

/** Every kind that the lab can load, owners before what they own. */
export const KINDS = {
  CustomResourceDefinition: clusterWide('apiextensions.k8s.io/v1', 'customresourcedefinitions'),
  Namespace: clusterWide('v1', 'namespaces'),
  ServiceAccount: namespaced('v1', 'serviceaccounts'),
  ClusterRole: clusterWide('rbac.authorization.k8s.io/v1', 'clusterroles'),
  ClusterRoleBinding: clusterWide('rbac.authorization.k8s.io/v1', 'clusterrolebindings'),
  Role: namespaced('rbac.authorization.k8s.io/v1', 'roles'),
  RoleBinding: namespaced('rbac.authorization.k8s.io/v1', 'rolebindings'),
  KWOKNodeClass: clusterWide('karpenter.kwok.sh/v1alpha1', 'kwoknodeclasses'),
  PriorityClass: clusterWide('scheduling.k8s.io/v1', 'priorityclasses'),
  RuntimeClass: clusterWide('node.k8s.io/v1', 'runtimeclasses'),
  StorageClass: clusterWide('storage.k8s.io/v1', 'storageclasses'),
  ConfigMap: namespaced('v1', 'configmaps'),
  Lease: namespaced('coordination.k8s.io/v1', 'leases'),
  Service: namespaced('v1', 'services'),
  NodeOverlay: clusterWide('karpenter.sh/v1alpha1', 'nodeoverlays'),
  NodePool: clusterWide('karpenter.sh/v1', 'nodepools'),
  NodeClaim: clusterWide('karpenter.sh/v1', 'nodeclaims'),
  Provisioner: clusterWide('karpenter.sh/v1alpha5', 'provisioners'),
  Machine: clusterWide('karpenter.sh/v1alpha5', 'machines'),
  Node: clusterWide('v1', 'nodes'),
  CSINode: clusterWide('storage.k8s.io/v1', 'csinodes'),
  Deployment: namespaced('apps/v1', 'deployments'),
  ReplicaSet: namespaced('apps/v1', 'replicasets'),
  ReplicationController: namespaced('v1', 'replicationcontrollers'),
  StatefulSet: namespaced('apps/v1', 'statefulsets'),
  DaemonSet: namespaced('apps/v1', 'daemonsets'),
  Job: namespaced('batch/v1', 'jobs'),
  ControllerRevision: namespaced('apps/v1', 'controllerrevisions'),
  PersistentVolumeClaim: namespaced('v1', 'persistentvolumeclaims'),
  PersistentVolume: clusterWide('v1', 'persistentvolumes'),
  PodDisruptionBudget: namespaced('policy/v1', 'poddisruptionbudgets'),
  Pod: namespaced('v1', 'pods'),
};
export type Kind = keyof typeof KINDS;

export function collectionOf(kind: string, namespace?: string): Collection {
  const known = KINDS[kind as Kind];
  if (!known) throw new Error(`The lab does not know the kind ${kind}. Add it to KINDS.`);
  return { apiVersion: known.apiVersion, plural: known.plural, ...(known.namespaced && { namespace }) };
}

export type Named = Pick<KubeObject, 'kind' | 'metadata'>;

export const targetOf = ({ kind, metadata }: Named, subresource?: string): Target => ({
  ...collectionOf(kind, metadata.namespace ?? 'default'),
  name: metadata.name,
  subresource,
});

/** `namespace/name`, or the name alone. */
export const keyOf = ({ metadata: { namespace, name } }: Named) => (namespace ? `${namespace}/${name}` : name);

/** A Machine's conditions are a NodeClaim's with a prefix. */
const typeIn = (object: KubeObject, type: string) =>
  object.kind === 'Machine' && type !== 'Ready' ? `Machine${type}` : type;

export const conditionOf = (object: KubeObject | undefined, type: string) =>
  object?.status?.conditions?.find((condition) => condition.type === typeIn(object, type));

export const holds = (object: KubeObject | undefined, type: string) => conditionOf(object, type)?.status === 'True';

/** In whole seconds, as the API has them. */
export const timestamp = (ms: number) => new Date(ms).toISOString().replace(/\.\d+/, '');

export const condition = (type: string, status = 'True', reason = type): Condition => ({
  type,
  status,
  reason,
  message: '',
  lastTransitionTime: timestamp(Date.now()),
});

/** The object's conditions, with `changes` in place of those of the same types. */
export const withConditions = (object: KubeObject, ...changes: Condition[]) => [
  ...(object.status?.conditions ?? []).filter(
    ({ type }) => !changes.some((change) => typeIn(object, change.type) === type),
  ),
  ...changes.map((change) => ({ ...change, type: typeIn(object, change.type) })),
];

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: KubeObject): OwnerReference[] => [
  { apiVersion, kind, name, uid: uid!, controller: true },
];

export const isDaemon = (pod: Pod) => pod.metadata.ownerReferences?.some(({ kind }) => kind === 'DaemonSet') ?? false;
export const isFinished = (pod: Pod) => pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
