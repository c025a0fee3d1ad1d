// Every kind of object that ebb reads.
import type { z } from 'zod';
import { type Change, ONLY } from '../cluster/state.ts';
import { OWN_OBJECT_NAME } from '../names.ts';
import { ConfigMap } from './config-map.ts';
import { Machine, Provisioner, V1ALPHA5 } from './karpenter-v1alpha5.ts';
import { NodeClaim, NodeOverlay, NodePool, V1 } from './karpenter.ts';
import { Node } from './node.ts';
import { Pod } from './pod.ts';
import { CSINode, PersistentVolume, PersistentVolumeClaim, StorageClass } from './storage.ts';
import { Namespace, PodDisruptionBudget, ReplicationController, Service, Workload } from './workloads.ts';

export type Kind = {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
  /** A custom resource, which a cluster may lack. */
  optional: boolean;
  table: Change['table'];
  schema: z.ZodType;
  /** Only the object of this name is read. */
  onlyName?: string;
};

const clusterWide = <Schema extends z.ZodType>(
  apiVersion: string,
  plural: string,
  table: Kind['table'],
  schema: Schema,
): Kind & { schema: Schema } => ({ apiVersion, plural, table, schema, namespaced: false, optional: false });
const namespaced: typeof clusterWide = (...kind) => ({ ...clusterWide(...kind), namespaced: true });
const custom: typeof clusterWide = (...kind) => ({ ...clusterWide(...kind), optional: true });

export const KINDS = {
  Node: clusterWide('v1', 'nodes', 'nodes', Node),
  Pod: namespaced('v1', 'pods', 'pods', Pod),
  // Where two kinds have an object for the same row, the later kind's counts.
  Machine: custom(V1ALPHA5, 'machines', 'claims', Machine),
  Provisioner: custom(V1ALPHA5, 'provisioners', 'pools', Provisioner),
  NodeClaim: custom(V1, 'nodeclaims', 'claims', NodeClaim),
  NodePool: custom(V1, 'nodepools', 'pools', NodePool),
  NodeOverlay: custom('karpenter.sh/v1alpha1', 'nodeoverlays', 'overlays', NodeOverlay),
  PodDisruptionBudget: namespaced('policy/v1', 'poddisruptionbudgets', 'pdbs', PodDisruptionBudget),
  ReplicaSet: namespaced('apps/v1', 'replicasets', 'workloads', Workload),
  ReplicationController: namespaced('v1', 'replicationcontrollers', 'workloads', ReplicationController),
  StatefulSet: namespaced('apps/v1', 'statefulsets', 'workloads', Workload),
  Job: namespaced('batch/v1', 'jobs', 'workloads', Workload),
  DaemonSet: namespaced('apps/v1', 'daemonsets', 'workloads', Workload),
  Service: namespaced('v1', 'services', 'services', Service),
  Namespace: clusterWide('v1', 'namespaces', 'namespaces', Namespace),
  PersistentVolumeClaim: namespaced('v1', 'persistentvolumeclaims', 'volumeClaims', PersistentVolumeClaim),
  PersistentVolume: clusterWide('v1', 'persistentvolumes', 'volumes', PersistentVolume),
  StorageClass: clusterWide('storage.k8s.io/v1', 'storageclasses', 'storageClasses', StorageClass),
  CSINode: clusterWide('storage.k8s.io/v1', 'csinodes', 'attachLimits', CSINode),
  ConfigMap: { ...namespaced('v1', 'configmaps', 'memory', ConfigMap), onlyName: OWN_OBJECT_NAME },
};
export type KindName = keyof typeof KINDS;
export const KIND_NAMES = Object.keys(KINDS) as KindName[];

/** An object of that kind, with only the fields that ebb reads. */
export type Stripped<Name extends KindName> = z.infer<(typeof KINDS)[Name]['schema']>;

type Named = { name: string; namespace?: string | null };

export const namespaceOf = (metadata: Named): string => metadata.namespace || 'default';

/** The key of an object's row in the table of its kind. */
export function keyOf(kind: KindName, metadata: Named): string {
  const { namespaced, table, onlyName } = KINDS[kind];
  if (metadata.name === onlyName) return ONLY;
  if (!namespaced) return metadata.name;
  const key = `${namespaceOf(metadata)}/${metadata.name}`;
  return table === 'workloads' ? `${kind}/${key}` : key;
}

/** Where the API server lists a kind: across the cluster, or in one namespace. */
export function pathOf(kind: KindName, namespace?: string): string {
  const { apiVersion, plural } = KINDS[kind];
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${plural}`;
}

const groupOf = (apiVersion: string) => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));

/**
 * Which of ebb's kinds an object is, if any: a Knative Service is none, nor is another's ConfigMap.
 * Any version of the right group will do, and so will none, since lists leave it off their items.
 */
export function kindOf(object: {
  kind?: unknown;
  apiVersion?: unknown;
  metadata?: { name?: unknown } | null;
}): KindName | undefined {
  if (typeof object.kind !== 'string' || !Object.hasOwn(KINDS, object.kind)) return undefined;
  const kind = object.kind as KindName;
  const { apiVersion, onlyName } = KINDS[kind];
  if (onlyName !== undefined && object.metadata?.name !== onlyName) return undefined;
  if (typeof object.apiVersion !== 'string' || object.apiVersion === '' || object.apiVersion === apiVersion)
    return kind;
  // DaemonSets and ReplicaSets were served from `extensions` until 1.16.
  const group = groupOf(object.apiVersion).replace(/^extensions$/, 'apps');
  return group === groupOf(apiVersion) ? kind : undefined;
}
