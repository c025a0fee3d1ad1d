import type { PdbFact, Row, WorkloadFact } from '../cluster/facts.ts';
import type { Labels } from '../cluster/scheduling.ts';
import { DESIRED_REPLICAS, MAX_REPLICAS, REVISION } from '../kubernetes/annotations.ts';
import { timeOf } from '../kubernetes/common.ts';
import { namespaceOf } from '../kubernetes/kinds.ts';
import type { PodSpec } from '../kubernetes/pod.ts';
import type {
  Namespace,
  PodDisruptionBudget,
  ReplicationController,
  Service,
  Workload,
} from '../kubernetes/workloads.ts';
import { SURGE } from '../names.ts';
import { controllerOf, labelsOf, uidOf } from './common.ts';
import { selectorOf } from './selectors.ts';
import type { ShapeTable } from './shape-table.ts';
import { sizeOf } from './size.ts';

const tolerate = (effect: string, ...conditions: string[]) =>
  conditions.map((condition) => ({ key: `node.kubernetes.io/${condition}`, operator: 'Exists', effect }));

const withDaemonTolerations = (spec: PodSpec): PodSpec => ({
  ...spec,
  tolerations: [
    ...(spec.tolerations ?? []),
    ...tolerate('NoExecute', 'not-ready', 'unreachable'),
    ...tolerate('NoSchedule', 'disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'),
    ...(spec.hostNetwork ? tolerate('NoSchedule', 'network-unavailable') : []),
  ],
});

/** A Deployment copies its annotations to its ReplicaSet, so Deployments themselves need no watch. */
function surgeOf({ annotations }: Workload['metadata']): Pick<WorkloadFact, 'asksSurge' | 'maySurge'> {
  const asked = annotations?.[SURGE];
  const maySurge = annotations?.[DESIRED_REPLICAS] === '1' && Number(annotations[MAX_REPLICAS]) > 1;
  return { ...(asked && { asksSurge: asked === 'true' }), ...(maySurge && { maySurge }) };
}

/** A StatefulSet that is updated on deletion, or only in part, can stay between two revisions for good. */
function revisionOf(kind: string, { metadata, spec, status }: Workload): Pick<WorkloadFact, 'revision' | 'revisedAt'> {
  if (kind === 'ReplicaSet' && metadata.ownerReferences?.length)
    return { revision: metadata.annotations?.[REVISION] ?? undefined, revisedAt: timeOf(metadata.creationTimestamp) };
  const { type, rollingUpdate } = spec.updateStrategy ?? {};
  const rolls = status?.updateRevision !== status?.currentRevision && type !== 'OnDelete' && !rollingUpdate?.partition;
  return rolls ? { revision: status?.updateRevision ?? undefined } : {};
}

export function reduceWorkload(kind: string, workload: Workload, shapes: ShapeTable): WorkloadFact {
  const { metadata, spec } = workload;
  const namespace = namespaceOf(metadata);
  const self = { kind, name: metadata.name, uid: uidOf(kind, metadata, namespace) };
  const labels = spec.template.metadata?.labels;
  const pod = spec.template.spec;
  return {
    namespace,
    ...self,
    owner: controllerOf(metadata.ownerReferences, namespace),
    replicas: kind === 'Job' || kind === 'DaemonSet' ? undefined : (spec.replicas ?? 1),
    // Older APIs took a missing selector from the template.
    selector: selectorOf(spec.selector ?? (labels && { matchLabels: labels })),
    template: sizeOf(pod),
    ...surgeOf(metadata),
    ...revisionOf(kind, workload),
    pinnedTo: pod.nodeName || undefined,
    daemon:
      kind === 'DaemonSet'
        ? shapes.shapeOf({ namespace, labels, owner: self, role: 'daemon', spec: withDaemonTolerations(pod) })
        : undefined,
  };
}

export const asWorkload = ({ metadata, spec }: ReplicationController): Workload => ({
  metadata,
  spec: { ...spec, selector: spec.selector && { matchLabels: spec.selector } },
});

export function reduceService({ metadata, spec }: Service): Row<'services'> | undefined {
  const selector = labelsOf(spec?.selector);
  return Object.keys(selector).length > 0 ? { namespace: namespaceOf(metadata), selector } : undefined;
}

export function reducePdb({ metadata, spec, status }: PodDisruptionBudget): PdbFact {
  const lags = (status?.observedGeneration ?? 0) < (metadata.generation ?? 0);
  return {
    namespace: namespaceOf(metadata),
    name: metadata.name,
    selector: selectorOf(spec?.selector),
    allowed: lags ? 0 : (status?.disruptionsAllowed ?? 0),
    currentHealthy: status?.currentHealthy ?? 0,
    desiredHealthy: status?.desiredHealthy ?? 0,
    expectedPods: status?.expectedPods ?? 0,
    alwaysEvictsUnhealthy: spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow',
  };
}

export const reduceNamespace = ({ metadata }: Namespace): Labels =>
  labelsOf({ ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name });
