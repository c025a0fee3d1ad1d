import type { PodFact } from '../cluster/facts.ts';
import type { Owner, PodShape } from '../cluster/scheduling.ts';
import { parseDuration } from '../duration.ts';
import { DAEMON_POD, DO_NOT_EVICT, MIRROR, SAFE_LOCAL_VOLUMES, SAFE_TO_EVICT } from '../kubernetes/annotations.ts';
import { timeOf } from '../kubernetes/common.ts';
import { keyOf, namespaceOf } from '../kubernetes/kinds.ts';
import type { Pod, PodSpec } from '../kubernetes/pod.ts';
import { DO_NOT_DISRUPT, SKIP, SURGING, WINDOW } from '../names.ts';
import { conditionOf, controllerOf, uidOf } from './common.ts';
import type { ShapeTable } from './shape-table.ts';
import type { ShapeSource } from './shape.ts';
import type { Granted } from './size.ts';

function roleOf({ metadata: { annotations } }: Pod, owner: Owner | undefined): PodShape['role'] {
  if (typeof annotations?.[MIRROR] === 'string' || owner?.kind === 'Node') return 'mirror';
  return owner?.kind === 'DaemonSet' || annotations?.[DAEMON_POD] === 'true' ? 'daemon' : 'workload';
}

/** A daemon's controller pins each pod to its node by name, which would give every one a shape of its own. */
function withoutPin(affinity: PodSpec['affinity']): PodSpec['affinity'] {
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (!terms?.some(({ matchFields }) => matchFields?.length)) return affinity;
  const nodeSelectorTerms = terms.map(({ matchExpressions }) => ({ matchExpressions }));
  const required = terms.every(({ matchExpressions }) => matchExpressions?.length) ? { nodeSelectorTerms } : undefined;
  return {
    ...affinity,
    nodeAffinity: { ...affinity?.nodeAffinity, requiredDuringSchedulingIgnoredDuringExecution: required },
  };
}

function grantedTo({ status }: Pod): Granted | undefined {
  const containers = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])].filter(
    ({ resources }) => resources,
  );
  if (containers.length === 0) return undefined;
  return {
    containers,
    infeasible: (conditionOf(status, 'PodResizePending')?.reason ?? status?.resize) === 'Infeasible',
  };
}

function disposableVolumesOf({ metadata: { annotations } }: Pod): ShapeSource['disposable'] {
  if (annotations?.[SAFE_TO_EVICT] === 'true') return 'all';
  return annotations?.[SAFE_LOCAL_VOLUMES]?.split(',').map((name) => name.trim());
}

function wishesOf({ metadata: { annotations } }: Pod): PodShape['wishes'] {
  if (!annotations?.[WINDOW] && !annotations?.[SKIP]) return undefined;
  // Cut to a length that no valid one has, so that what is too long stays unreadable.
  const [window, skip] = [annotations[WINDOW], annotations[SKIP]].map((text) => text?.slice(0, 250));
  return { ...(window && { window }), ...(skip && { skip }) };
}

function optOutOf({ metadata: { annotations }, status }: Pod): PodFact['optOut'] {
  if (!annotations) return undefined;
  const doNotDisrupt = annotations[DO_NOT_DISRUPT];
  const safeToEvict = annotations[SAFE_TO_EVICT];
  if (doNotDisrupt === 'true') return { annotation: DO_NOT_DISRUPT, until: Infinity };
  if (annotations[DO_NOT_EVICT] === 'true') return { annotation: DO_NOT_EVICT, until: Infinity };
  if (safeToEvict === 'false' || safeToEvict === 'on-completion') return { annotation: SAFE_TO_EVICT, until: Infinity };

  // A duration runs from the pod's start, so it has not begun for a pod that has not started.
  const duration = doNotDisrupt ? (parseDuration(doNotDisrupt) ?? 0) : 0;
  if (duration <= 0) return undefined;
  return { annotation: DO_NOT_DISRUPT, until: (timeOf(status?.startTime) ?? Infinity) + duration };
}

/** A surging pod's ReplicaSet still owns it, so that they are deleted together, but does not control it. */
export const withControl = <Reference extends { kind: string }>(references: Reference[], controller: boolean) =>
  references.map((reference) => (reference.kind === 'ReplicaSet' ? { ...reference, controller } : reference));

export function reducePod(pod: Pod, shapes: ShapeTable): PodFact | undefined {
  const { metadata, spec, status } = pod;
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return undefined;
  const namespace = namespaceOf(metadata);
  const [deleting, surged] = [
    timeOf(metadata.deletionTimestamp) !== undefined,
    metadata.labels?.[SURGING] !== undefined,
  ];
  const references = surged ? withControl(metadata.ownerReferences ?? [], true) : metadata.ownerReferences;
  const owner = controllerOf(references, namespace);
  const role = roleOf(pod, owner);
  return {
    key: keyOf('Pod', metadata),
    uid: uidOf('Pod', metadata, namespace),
    shape: shapes.shapeOf({
      namespace,
      labels: metadata.labels,
      owner,
      role,
      spec: Object.assign({}, spec, {
        nodeName: undefined,
        affinity: role === 'daemon' ? withoutPin(spec.affinity) : spec.affinity,
      }),
      granted: grantedTo(pod),
      disposable: disposableVolumesOf(pod),
      wishes: wishesOf(pod),
    }),
    node: spec.nodeName || status?.nominatedNodeName || '',
    bound: Boolean(spec.nodeName),
    ready: conditionOf(status, 'Ready')?.status === 'True',
    terminating: deleting || surged,
    ...(surged && !deleting && { surging: true }),
    createdAt: timeOf(metadata.creationTimestamp) ?? 0,
    optOut: optOutOf(pod),
  };
}
