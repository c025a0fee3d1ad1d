// A cluster in brief. `render` turns it into Kubernetes objects.
import type { Labels } from '../../../protocol/cluster/scheduling.ts';
import type { Machine } from '../catalog.ts';
import type { Requirement, Taint } from '../objects.ts';

export type PoolSpec = {
  name: string;
  budget?: string;
  weight?: number;
  onlyWhenEmpty?: boolean;
  capacityTypes?: string[];
  requirements?: Requirement[];
  taints?: Taint[];
};

export type NodeSpec = {
  name: string;
  pool: PoolSpec;
  machine: Machine;
  zone: string;
  capacityType?: string;
  /** It was launched from an older template of its pool. */
  drifted?: boolean;
  /** Counted from the moment that it is loaded. */
  expireAfter?: string;
};

export type Size = { milliCpu: number; memoryMib: number; gpus?: number };

export type AppSpec = Size & {
  name: string;
  /** A StatefulSet whose every replica has a volume in the zone of its node. Otherwise a ReplicaSet. */
  stateful?: boolean;
  rule?: 'zone-spread' | 'soft-spread' | 'one-per-node';
  nodeSelector?: Labels;
  tolerations?: Taint[];
  /** Gives it a PDB. */
  maxUnavailable?: number | string;
  /** The node of each replica. */
  replicas: NodeSpec[];
};

export type ClusterSpec = {
  pools: PoolSpec[];
  nodes: NodeSpec[];
  apps: AppSpec[];
  daemons?: (Size & { name: string })[];
};

export const APP_NAMESPACE = 'apps';
