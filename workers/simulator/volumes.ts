// Follows a pod's volume claims to what they demand of a node.
import type { StorageClassFact } from '../../protocol/cluster/facts.ts';
import type { NodeTerm, PodShape, Requirement } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import type { Attachment } from './model.ts';

export type VolumeReach = { nodeAffinity?: NodeTerm[] | undefined; zones?: Requirement[] };

/** `missing` says what is not there to follow. */
export type PodVolume = {
  name: string;
  id?: string;
  driver?: string | undefined;
  reach: VolumeReach;
  missing?: string;
};

function storageClass({ tables }: ClusterState, name: string): StorageClassFact | undefined {
  return name
    ? tables.storageClasses.get(name)
    : [...tables.storageClasses.values()].find(({ isDefault }) => isDefault);
}

export function volumesOf(shape: PodShape, state: ClusterState): PodVolume[] {
  const lasting = shape.volumeClaims.map((claimName): PodVolume => {
    const name = `${shape.namespace}/${claimName}`;
    const claim = state.tables.volumeClaims.get(name);
    if (!claim) return { name, reach: {}, missing: 'was not found' };
    if (claim.deleting) return { name, reach: {}, missing: 'is being deleted' };
    if (!claim.volume) return { name, reach: {} };
    const volume = state.tables.volumes.get(claim.volume);
    if (!volume) return { name, reach: {}, missing: `is bound to volume ${claim.volume}, which was not found` };
    return {
      name,
      id: claim.volume,
      driver: volume.driver,
      reach: { nodeAffinity: volume.nodeAffinity, zones: volume.zones },
    };
  });
  const ephemeral = shape.ephemeralVolumes.map((className): PodVolume => {
    const storage = storageClass(state, className);
    return {
      name: `of class ${className || 'default'}`,
      driver: storage?.driver,
      reach: { nodeAffinity: storage?.allowedTopologies },
    };
  });
  return [...lasting, ...ephemeral];
}

export function attachmentsOf(shape: PodShape, state: ClusterState): Attachment[] {
  if (shape.volumeClaims.length + shape.ephemeralVolumes.length === 0) return [];
  return volumesOf(shape, state).flatMap(({ driver, id }) => (driver ? [{ driver, ...(id && { id }) }] : []));
}
