// A v1alpha5 Provisioner, as far as launching from it, hashing it and handing it over need.
import { z } from 'zod';
import { Labels } from '../cluster/scheduling.ts';
import { Kubelet, Switches } from '../kubernetes/karpenter-v1alpha5.ts';
import { HASHED, PROVISIONER_HASH } from '../names.ts';
import { provisionerHash } from './hash.ts';
import { PoolMetadata, Requirement, Taint } from './node-pool.ts';

export const ProvisionerSpec = Switches.extend({
  annotations: Labels.optional(),
  labels: Labels.optional(),
  taints: z.array(Taint).optional(),
  startupTaints: z.array(Taint).optional(),
  kubeletConfiguration: Kubelet,
  requirements: z.array(Requirement).default([]),
  provider: z.looseObject({}).optional(),
  providerRef: z.looseObject({}).optional(),
});
export type ProvisionerSpec = z.infer<typeof ProvisionerSpec>;

export const Provisioner = z.object({ metadata: PoolMetadata, spec: ProvisionerSpec.prefault({}) });
export type Provisioner = z.infer<typeof Provisioner>;

/**
 * The hash annotations as they should be. A written hash is known to be stale only if it is the one that ebb computed of
 * an earlier spec. Any other is Karpenter's, and stays.
 */
export function hashesOf({ metadata: { annotations, generation }, spec }: Provisioner) {
  const [written, computed] = [annotations[PROVISIONER_HASH], provisionerHash(spec)];
  const isKarpenters = written && written !== annotations[HASHED]?.split('@')[0];
  return { [PROVISIONER_HASH]: isKarpenters ? written : computed, [HASHED]: `${computed}@${generation}` };
}

/** A merge patch, or nothing if they are. */
export function rehash(provisioner: Provisioner) {
  const { resourceVersion, annotations: written } = provisioner.metadata;
  const annotations = hashesOf(provisioner);
  const isCurrent = Object.entries(annotations).every(([key, value]) => written[key] === value);
  return isCurrent ? undefined : { metadata: { resourceVersion, annotations } };
}
