import type { HostPort, Labels, Owner, PodShape, Toleration } from '../cluster/scheduling.ts';
import { INLINE_DISKS, type PodSpec, type Volume } from '../kubernetes/pod.ts';
import { canonicalTolerations } from '../selectors.ts';
import { malformedRuleOf, type Rules, rulesOf } from './affinity.ts';
import { labelsOf, sorted } from './common.ts';
import { containerImageId } from './images.ts';
import { type Granted, isSidecar, sizeOf } from './size.ts';

/** All that a shape is made from, so that equal sources can share the work. */
export type ShapeSource = {
  namespace: string;
  labels: Labels | null | undefined;
  owner: Owner | undefined;
  role: PodShape['role'];
  spec: PodSpec;
  granted?: Granted;
  /** The local volumes that the pod declares safe to lose. */
  disposable?: 'all' | string[];
  wishes?: PodShape['wishes'];
};

const tolerationsOf = (spec: PodSpec): Toleration[] =>
  canonicalTolerations(
    (spec.tolerations ?? []).map(({ tolerationSeconds, ...rest }) => ({ seconds: tolerationSeconds, ...rest })),
  );

/** An init container that has exited holds no port. On the host's network, every port is a host port. */
const hostPortsOf = (spec: PodSpec): HostPort[] =>
  [...(spec.initContainers ?? []).filter(isSidecar), ...spec.containers]
    .flatMap(({ ports }) => ports ?? [])
    .map(({ hostIP, protocol, hostPort, containerPort }) => ({
      ip: hostIP || '0.0.0.0',
      protocol: protocol || 'TCP',
      port: hostPort || (spec.hostNetwork && containerPort) || 0,
    }))
    .filter(({ port }) => port > 0);

const isLocal = ({ hostPath, emptyDir }: Volume) =>
  Boolean(hostPath || (emptyDir && emptyDir.medium !== 'Memory' && !emptyDir.medium?.startsWith('HugePages')));

const INLINE_DISK_TYPES = Object.keys(INLINE_DISKS) as (keyof typeof INLINE_DISKS)[];

function whyUnforecastable(spec: PodSpec, rules: Rules): string | undefined {
  if (spec.schedulerName && spec.schedulerName !== 'default-scheduler')
    return `uses the scheduler ${spec.schedulerName}`;
  if (spec.resourceClaims?.length) return 'has a resource claim';
  if (spec.schedulingGates?.length) return 'has a scheduling gate';
  const disk = INLINE_DISK_TYPES.find((type) => spec.volumes?.some((volume) => volume[type]));
  if (disk) return `mounts an inline ${disk} volume`;
  const malformed = malformedRuleOf(rules);
  return malformed && `has a malformed selector in its required ${malformed}`;
}

export function shapeOf({ namespace, owner, role, spec, granted, disposable = [], ...source }: ShapeSource): PodShape {
  const labels = labelsOf(source.labels);
  const rules = rulesOf(spec, namespace, labels);
  const volumes = spec.volumes ?? [];
  const atRisk =
    disposable === 'all' ? [] : volumes.filter((volume) => isLocal(volume) && !disposable.includes(volume.name));
  // A literal that opens with a spread and adds keys gets a hidden class of its own, which is larger than the shape.
  return {
    namespace,
    ...sizeOf(spec, granted),
    labels,
    owner,
    role,
    priority: spec.priority ?? 0,
    ...rules,
    tolerations: tolerationsOf(spec),
    hostPorts: sorted(hostPortsOf(spec)),
    volumeClaims: [
      ...new Set(volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? [])),
    ].sort(),
    ephemeralVolumes: volumes
      .flatMap(({ ephemeral }) => (ephemeral ? (ephemeral.volumeClaimTemplate?.spec?.storageClassName ?? '') : []))
      .sort(),
    images: [...(spec.initContainers ?? []), ...spec.containers]
      .map(({ image }) => containerImageId(image ?? ''))
      .sort((a, b) => a - b),
    localVolume: atRisk.map(({ name }) => name).sort()[0],
    ...(source.wishes && { wishes: source.wishes }),
    unforecastable: whyUnforecastable(spec, rules),
  };
}
