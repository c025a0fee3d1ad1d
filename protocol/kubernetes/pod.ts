import { z } from 'zod';
import { DO_NOT_DISRUPT, SKIP, WINDOW } from '../names.ts';
import { DAEMON_POD, DO_NOT_EVICT, MIRROR, SAFE_LOCAL_VOLUMES, SAFE_TO_EVICT } from './annotations.ts';
import {
  annotations,
  Condition,
  flag,
  identity,
  integer,
  labels,
  LabelSelector,
  lifetime,
  list,
  NodeSelector,
  NodeSelectorTerm,
  ownerReferences,
  presence,
  ResourceList,
  section,
  text,
  time,
} from './common.ts';

const resources = section({ requests: ResourceList, limits: ResourceList });

const Container = z.object({
  name: text,
  image: text,
  restartPolicy: text,
  resources,
  ports: list(z.object({ containerPort: integer, hostPort: integer, hostIP: text, protocol: text })),
});
export type Container = z.infer<typeof Container>;

const AffinityTerm = z.object({
  topologyKey: text,
  labelSelector: LabelSelector,
  namespaces: list(z.string()),
  namespaceSelector: LabelSelector,
  matchLabelKeys: list(z.string()),
  mismatchLabelKeys: list(z.string()),
});
export type AffinityTerm = z.infer<typeof AffinityTerm>;

const podAffinity = section({
  requiredDuringSchedulingIgnoredDuringExecution: list(AffinityTerm),
  preferredDuringSchedulingIgnoredDuringExecution: list(
    z.object({ weight: z.number(), podAffinityTerm: AffinityTerm }),
  ),
});

const nodeAffinity = section({
  requiredDuringSchedulingIgnoredDuringExecution: NodeSelector,
  preferredDuringSchedulingIgnoredDuringExecution: list(
    z.object({ weight: z.number(), preference: NodeSelectorTerm.nullish() }),
  ),
});

const SpreadConstraint = z.object({
  topologyKey: z.string(),
  maxSkew: z.number(),
  whenUnsatisfiable: text,
  labelSelector: LabelSelector,
  matchLabelKeys: list(z.string()),
  minDomains: integer,
  nodeAffinityPolicy: text,
  nodeTaintsPolicy: text,
});
export type SpreadConstraint = z.infer<typeof SpreadConstraint>;

/** Disks that a pod can name with no claim, and that the scheduler then checks for conflicts or limits. */
export const INLINE_DISKS = {
  awsElasticBlockStore: presence,
  azureDisk: presence,
  cinder: presence,
  gcePersistentDisk: presence,
  iscsi: presence,
  portworxVolume: presence,
  rbd: presence,
  vsphereVolume: presence,
};

const Volume = z.object({
  name: z.string(),
  persistentVolumeClaim: section({ claimName: z.string() }),
  ephemeral: section({ volumeClaimTemplate: section({ spec: section({ storageClassName: text }) }) }),
  emptyDir: section({ medium: text }),
  hostPath: presence,
  ...INLINE_DISKS,
});
export type Volume = z.infer<typeof Volume>;

/** Secrets, tokens and ConfigMaps have no bearing on scheduling: only their names are left, and those go too. */
const hasSource = (volume: Volume) => Object.values(volume).some((field) => typeof field === 'object' && field);

export const PodSpec = z.object({
  nodeName: text,
  schedulerName: text,
  priority: integer,
  hostNetwork: flag,
  containers: z.array(Container),
  initContainers: list(Container),
  resources,
  overhead: ResourceList,
  nodeSelector: labels,
  affinity: section({ nodeAffinity, podAffinity, podAntiAffinity: podAffinity }),
  tolerations: list(
    z.object({ key: text, operator: text, value: text, effect: text, tolerationSeconds: z.number().nullish() }),
  ),
  topologySpreadConstraints: list(SpreadConstraint),
  volumes: z
    .array(Volume)
    .overwrite((volumes) => volumes.filter(hasSource))
    .nullish(),
  resourceClaims: list(z.object({ name: text })),
  schedulingGates: list(z.object({ name: text })),
});
export type PodSpec = z.infer<typeof PodSpec>;

const ContainerStatus = z.object({
  name: text,
  resources: section({ requests: ResourceList }),
  allocatedResources: ResourceList,
});
export type ContainerStatus = z.infer<typeof ContainerStatus>;

export const Pod = z.object({
  metadata: z.object({
    ...identity,
    namespace: text,
    ...lifetime,
    labels,
    annotations: annotations(
      MIRROR,
      DO_NOT_DISRUPT,
      DO_NOT_EVICT,
      SAFE_TO_EVICT,
      SAFE_LOCAL_VOLUMES,
      DAEMON_POD,
      WINDOW,
      SKIP,
    ),
    ownerReferences,
  }),
  spec: PodSpec,
  status: section({
    phase: text,
    startTime: time,
    nominatedNodeName: text,
    conditions: list(Condition.extend({ reason: text })),
    /** Until 1.33, when the `PodResizePending` condition took its place. */
    resize: text,
    containerStatuses: list(ContainerStatus),
    initContainerStatuses: list(ContainerStatus),
  }),
});
export type Pod = z.infer<typeof Pod>;
