import { z } from 'zod';
import { ADOPTED, CARRIED, HASHED, PROVISIONER_HASH } from '../names.ts';
import {
  annotations,
  Expression,
  flag,
  identity,
  integer,
  labels,
  lifetime,
  list,
  ResourceList,
  section,
  Taints,
  text,
  time,
} from './common.ts';
import { ClaimStatus } from './karpenter.ts';

export const V1ALPHA5 = 'karpenter.sh/v1alpha5';

export const Kubelet = section({
  clusterDNS: list(z.string()),
  containerRuntime: text,
  maxPods: integer,
  podsPerCore: integer,
  systemReserved: ResourceList,
  kubeReserved: ResourceList,
  evictionHard: labels,
  evictionSoft: labels,
  evictionSoftGracePeriod: labels,
  evictionMaxPodGracePeriod: integer,
  imageGCHighThresholdPercent: integer,
  imageGCLowThresholdPercent: integer,
  cpuCFSQuota: flag,
});
export type Kubelet = z.infer<typeof Kubelet>;

const seconds = z.number().int().nonnegative().nullish();

/** The fields that have Karpenter remove a Provisioner's nodes. Adoption moves them into an annotation. */
export const Switches = z.object({
  ttlSecondsUntilExpired: seconds,
  ttlSecondsAfterEmpty: seconds,
  consolidation: section({ enabled: flag }),
});
export type Switches = z.infer<typeof Switches>;

export const Machine = z.object({
  metadata: z.object({ ...identity, ...lifetime, labels, annotations: annotations(PROVISIONER_HASH) }),
  spec: section({ taints: Taints, startupTaints: Taints, kubelet: Kubelet }),
  status: ClaimStatus,
});
export type Machine = z.infer<typeof Machine>;

export const Provisioner = z.object({
  metadata: z.object({
    ...identity,
    generation: integer,
    deletionTimestamp: time,
    annotations: annotations(ADOPTED, CARRIED, HASHED, PROVISIONER_HASH),
  }),
  spec: section({
    ...Switches.shape,
    labels,
    taints: Taints,
    startupTaints: Taints,
    kubeletConfiguration: Kubelet,
    requirements: list(Expression),
    limits: section({ resources: ResourceList }),
    weight: integer,
  }),
});
export type Provisioner = z.infer<typeof Provisioner>;
