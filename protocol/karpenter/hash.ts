// The hash of a pool's template, in both of Karpenter's APIs. A claim that carries another one than its pool has drifted.
import { parseDuration } from '../duration.ts';
import type { Kubelet } from '../kubernetes/karpenter-v1alpha5.ts';
import { boolean, int32, int64, list, map, pointer, record, text, textMap, utf8, type Hash } from './hashstructure.ts';
import type { Template } from './node-pool.ts';
import type { ProvisionerSpec } from './provisioner.ts';

export const HASH = 'karpenter.sh/nodepool-hash';
export const HASH_VERSION = 'karpenter.sh/nodepool-hash-version';
export const KNOWN_HASH_VERSION = 'v3';

const nanoseconds = (written: string) => BigInt(Math.round(parseDuration(written) ?? 0)) * 1_000_000n;

const taints = (all: Template['spec']['taints']) =>
  list(all, ({ key, value, effect }) => record('Taint', { Key: text(key), Value: text(value), Effect: text(effect) }));

function duration(written: string): bigint {
  const length = nanoseconds(written);
  return record('Duration', { Duration: length === 0n ? undefined : int64(length) });
}

function lifetime(written: string | undefined): Hash {
  if (written === undefined || written === 'Never') return undefined;
  return record('NillableDuration', { Duration: int64(nanoseconds(written)) });
}

/** Of the template as the API server stores it, defaults included. A taint's `timeAdded` is not covered. */
export function templateHash({ metadata: { labels, annotations } = {}, spec }: Template): string {
  const { group, kind, name } = spec.nodeClassRef;
  return record('NodeClaimTemplate', {
    ObjectMeta:
      (labels ?? annotations) && record('ObjectMeta', { Labels: textMap(labels), Annotations: textMap(annotations) }),
    Spec: record('NodeClaimTemplateSpec', {
      Taints: taints(spec.taints),
      StartupTaints: taints(spec.startupTaints),
      NodeClassRef: record('NodeClassReference', { Kind: text(kind), Name: text(name), Group: text(group) }),
      TerminationGracePeriod: pointer(spec.terminationGracePeriod, duration),
      ExpireAfter: lifetime(spec.expireAfter),
    }),
  }).toString();
}

/** Go hides a quantity's amount from the hash, so only its notation counts. */
function quantity(written: string | number): bigint {
  const decimal = /[eE][+-]?\d+$/.test(String(written)) ? 'DecimalExponent' : 'DecimalSI';
  return record('Quantity', { Format: text(String(written).endsWith('i') ? 'BinarySI' : decimal) });
}

const kubelet = (settings: NonNullable<Kubelet>) =>
  record('KubeletConfiguration', {
    ClusterDNS: list(settings.clusterDNS, utf8),
    ContainerRuntime: pointer(settings.containerRuntime, utf8),
    MaxPods: pointer(settings.maxPods, int32),
    PodsPerCore: pointer(settings.podsPerCore, int32),
    SystemReserved: map(settings.systemReserved, quantity),
    KubeReserved: map(settings.kubeReserved, quantity),
    EvictionHard: textMap(settings.evictionHard),
    EvictionSoft: textMap(settings.evictionSoft),
    EvictionSoftGracePeriod: map(settings.evictionSoftGracePeriod, duration),
    EvictionMaxPodGracePeriod: pointer(settings.evictionMaxPodGracePeriod, int32),
    ImageGCHighThresholdPercent: pointer(settings.imageGCHighThresholdPercent, int32),
    ImageGCLowThresholdPercent: pointer(settings.imageGCLowThresholdPercent, int32),
    CPUCFSQuota: pointer(settings.cpuCFSQuota, boolean),
  });

export const provisionerHash = (spec: ProvisionerSpec): string =>
  record('ProvisionerSpec', {
    Annotations: textMap(spec.annotations),
    Labels: textMap(spec.labels),
    Taints: taints(spec.taints),
    StartupTaints: taints(spec.startupTaints),
    KubeletConfiguration: pointer(spec.kubeletConfiguration, kubelet),
  }).toString();
