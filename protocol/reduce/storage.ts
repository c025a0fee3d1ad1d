import type { StorageClassFact, VolumeClaimFact, VolumeFact } from '../cluster/facts.ts';
import type { NodeTerm, Resources } from '../cluster/scheduling.ts';
import { BETA_DEFAULT_CLASS, DEFAULT_CLASS } from '../kubernetes/annotations.ts';
import { type NodeSelectorTerm, timeOf } from '../kubernetes/common.ts';
import type { CSINode, PersistentVolume, PersistentVolumeClaim, StorageClass } from '../kubernetes/storage.ts';
import { BETA_LABELS, REGION, ZONE } from '../names.ts';
import { canonicalTerms } from '../selectors.ts';
import { recordOf } from './common.ts';
import { expressionsOf, nodeTermOf } from './selectors.ts';

/** In-tree volume types whose work a CSI driver has taken over. */
const MIGRATED = [
  { type: 'awsElasticBlockStore', provisioner: 'kubernetes.io/aws-ebs', driver: 'ebs.csi.aws.com' },
  { type: 'azureDisk', provisioner: 'kubernetes.io/azure-disk', driver: 'disk.csi.azure.com' },
  { type: 'azureFile', provisioner: 'kubernetes.io/azure-file', driver: 'file.csi.azure.com' },
  { type: 'cinder', provisioner: 'kubernetes.io/cinder', driver: 'cinder.csi.openstack.org' },
  { type: 'gcePersistentDisk', provisioner: 'kubernetes.io/gce-pd', driver: 'pd.csi.storage.gke.io' },
  { type: 'portworxVolume', provisioner: 'kubernetes.io/portworx-volume', driver: 'pxd.portworx.com' },
  { type: 'vsphereVolume', provisioner: 'kubernetes.io/vsphere-volume', driver: 'csi.vsphere.vmware.com' },
] as const;

const ZONE_KEYS = [ZONE, REGION, BETA_LABELS[ZONE]!, BETA_LABELS[REGION]!];

export const reduceVolumeClaim = ({ metadata, spec, status }: PersistentVolumeClaim): VolumeClaimFact => ({
  // A claim can name its volume before it is bound, and after it has lost it.
  volume: (status?.phase ?? 'Bound') === 'Bound' ? (spec?.volumeName ?? '') : '',
  accessModes: spec?.accessModes ?? [],
  deleting: timeOf(metadata.deletionTimestamp) !== undefined,
});

/** The scheduler holds a volume against a node's labels alone, so a test of its fields always passes. */
function volumeAffinityOf(terms: NodeSelectorTerm[]): NodeTerm[] | undefined {
  if (terms.some(({ matchExpressions, matchFields }) => matchFields?.length && !matchExpressions?.length))
    return undefined;
  return canonicalTerms(terms.map(({ matchExpressions }) => nodeTermOf({ matchExpressions })));
}

export function reduceVolume({ metadata, spec }: PersistentVolume): VolumeFact {
  const required = spec?.nodeAffinity?.required;
  // A regional disk lists its zones in one label. The scheduler passes over a list with a gap.
  const zones = ZONE_KEYS.map((key) => ({ key, operator: 'In', values: (metadata.labels?.[key] ?? '').split('__') }));
  return {
    nodeAffinity: required ? volumeAffinityOf(required.nodeSelectorTerms ?? []) : undefined,
    zones: expressionsOf(zones.filter(({ values }) => !values.includes(''))),
    driver: spec?.csi?.driver ?? MIGRATED.find(({ type }) => spec?.[type])?.driver,
  };
}

export function reduceStorageClass({ metadata, provisioner, allowedTopologies }: StorageClass): StorageClassFact {
  const terms = (allowedTopologies ?? []).map(({ matchLabelExpressions }) =>
    nodeTermOf({ matchExpressions: matchLabelExpressions?.map((expression) => ({ ...expression, operator: 'In' })) }),
  );
  return {
    driver: MIGRATED.find((migrated) => migrated.provisioner === provisioner)?.driver ?? provisioner,
    isDefault:
      metadata.annotations?.[DEFAULT_CLASS] === 'true' || metadata.annotations?.[BETA_DEFAULT_CLASS] === 'true',
    allowedTopologies: terms.length > 0 ? canonicalTerms(terms) : undefined,
  };
}

/** A driver that gives no count has no limit. */
export const reduceAttachLimits = ({ spec }: CSINode): Resources =>
  recordOf(
    (spec?.drivers ?? []).flatMap(({ name, allocatable }): [string, number][] =>
      typeof allocatable?.count === 'number' ? [[name, allocatable.count]] : [],
    ),
  );
