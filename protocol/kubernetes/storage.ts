import { z } from 'zod';
import { BETA_DEFAULT_CLASS, DEFAULT_CLASS } from './annotations.ts';
import { annotations, identity, integer, labels, list, NodeSelector, presence, section, text, time } from './common.ts';

export const PersistentVolumeClaim = z.object({
  metadata: z.object({ ...identity, namespace: text, deletionTimestamp: time }),
  spec: section({ volumeName: text, accessModes: list(z.string()) }),
  status: section({ phase: text }),
});
export type PersistentVolumeClaim = z.infer<typeof PersistentVolumeClaim>;

export const PersistentVolume = z.object({
  metadata: z.object({ ...identity, labels }),
  spec: section({
    nodeAffinity: section({ required: NodeSelector }),
    csi: section({ driver: z.string() }),
    awsElasticBlockStore: presence,
    azureDisk: presence,
    azureFile: presence,
    cinder: presence,
    gcePersistentDisk: presence,
    portworxVolume: presence,
    vsphereVolume: presence,
  }),
});
export type PersistentVolume = z.infer<typeof PersistentVolume>;

export const StorageClass = z.object({
  metadata: z.object({ ...identity, annotations: annotations(DEFAULT_CLASS, BETA_DEFAULT_CLASS) }),
  provisioner: z.string(),
  allowedTopologies: list(
    z.object({ matchLabelExpressions: list(z.object({ key: z.string(), values: list(z.string()) })) }),
  ),
});
export type StorageClass = z.infer<typeof StorageClass>;

export const CSINode = z.object({
  metadata: z.object(identity),
  spec: section({ drivers: list(z.object({ name: z.string(), allocatable: section({ count: integer }) })) }),
});
export type CSINode = z.infer<typeof CSINode>;
