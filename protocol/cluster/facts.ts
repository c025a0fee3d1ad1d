// What ebb keeps of each Kubernetes object. A fact comes from one object alone; joins happen where facts are used.
// Times are milliseconds since the epoch.
import { z } from 'zod';
import { CommandRecord, Reason } from '../command.ts';
import { Pauses } from '../pause.ts';
import { History, StageReport } from '../policy/history.ts';
import { Layer, Stage } from '../policy/settings.ts';
import { Catalog, Overlay } from './prices.ts';
import { Labels, NodeTerm, Owner, PodShape, Requirement, Resources, Selector, Size, Taint } from './scheduling.ts';

export const NodeFact = z.object({
  name: z.string(),
  uid: z.string(),
  providerId: z.string(),
  createdAt: z.number(),
  deleting: z.boolean(),
  ready: z.boolean(),
  cordoned: z.boolean(),
  controlPlane: z.boolean(),
  labels: Labels,
  taints: z.array(Taint),
  allocatable: Resources,
  capacity: Resources,
  /** Pairs of an image's id and its size in bytes. */
  images: z.array(z.number()),
  /** The Karpenter pool that its labels name. */
  pool: z.string().optional(),
  /** The annotation that forbids removing it. */
  optOut: z.string().optional(),
  /** `unreadable` if damaged or from a later release: such a node is left alone. */
  record: z.union([CommandRecord, z.literal('unreadable')]).optional(),
});
export type NodeFact = z.infer<typeof NodeFact>;

/** Tells apart namesakes from two of Karpenter's APIs. Only an adapter may do more than compare it. */
const Api = z.string();

/** What a claim copies from its pool, by the pool's name for the field. Equal values have equal text. */
const Settings = z.record(z.string(), z.string());

export const ClaimFact = z.object({
  api: Api,
  name: z.string(),
  uid: z.string(),
  pool: z.string(),
  /** Empty until launched. */
  providerId: z.string(),
  createdAt: z.number(),
  deleting: z.boolean(),
  /** The machine is shutting down, and no longer counts in any budget. */
  terminating: z.boolean(),
  initializedAt: z.number().optional(),
  lastPodEventAt: z.number().optional(),
  /** The age at which Karpenter deletes it, whatever runs there. */
  lifetimeMs: z.number().optional(),
  /** As Karpenter reports it. */
  drift: z.object({ reason: z.string(), since: z.number() }).optional(),
  /** What it was launched from. Left out where Karpenter's report shows that it is of no interest. */
  template: z.object({ hash: z.string().optional(), settings: Settings }).optional(),
  labels: Labels,
  taints: z.array(Taint),
  allocatable: Resources,
  capacity: Resources,
  /** The id of the ebb command that launched it. */
  command: z.string().optional(),
});
export type ClaimFact = z.infer<typeof ClaimFact>;

export const Budget = z.object({
  /** As written: a count or a percentage. */
  nodes: z.string(),
  /** Absent for every reason. A NodePool's `Drifted` is listed as both `drifted` and `expired`. */
  reasons: z.array(Reason).optional(),
  schedule: z.string().optional(),
  durationMs: z.number().optional(),
  /** It holds back no node that has nothing to evict. */
  sparesEmpty: z.boolean().optional(),
});
export type Budget = z.infer<typeof Budget>;

export const PoolFact = z.object({
  api: Api,
  name: z.string(),
  uid: z.string(),
  adopted: z.boolean(),
  /** Karpenter removes none of its nodes of its own accord. */
  fenced: z.boolean(),
  /** Neither deleting nor reported as not ready, so it can launch. */
  usable: z.boolean(),
  /** It has a fixed number of replicas. */
  static: z.boolean(),
  weight: z.number(),
  limits: Resources,
  /** Those that ebb obeys: an adopted pool's fence is left out. Empty means no limit; absent, that it cannot say. */
  budgets: z.array(Budget).optional(),
  onlyWhenEmpty: z.boolean(),
  /** Absent for `Never`. */
  consolidateAfterMs: z.number().optional(),
  /** For claims that have no lifetime of their own. Nothing but ebb acts on it. */
  lifetimeMs: z.number().optional(),
  /** Its nodes have no claims to delete. A drained one is left to its autoscaler for this long. */
  giveBackAfterMs: z.number().optional(),
  /** Karpenter notes drift and pod events on its claims. Otherwise ebb has to work them out. */
  reportsOnClaims: z.boolean(),
  /** `hashes` are those that its present template goes by. With none, no hash has drifted. */
  template: z.object({ hashes: z.array(z.string()), settings: Settings }),
  /** Its hash may be missing or stale, until the executor has looked. */
  untended: z.boolean().optional(),
  /** Those of a new node: the template's, the pool's name and the node class. */
  labels: Labels,
  taints: z.array(Taint),
  requirements: z.array(Requirement.extend({ minValues: z.number().optional() })),
});
export type PoolFact = z.infer<typeof PoolFact>;

export const PdbFact = z.object({
  namespace: z.string(),
  name: z.string(),
  selector: Selector,
  /** 0 while the status lags the spec, as the Eviction API has it. */
  allowed: z.number(),
  currentHealthy: z.number(),
  desiredHealthy: z.number(),
  expectedPods: z.number(),
  alwaysEvictsUnhealthy: z.boolean(),
});
export type PdbFact = z.infer<typeof PdbFact>;

/** A ReplicaSet, ReplicationController, StatefulSet, Job or DaemonSet. */
export const WorkloadFact = Owner.extend({
  namespace: z.string(),
  /** Its own controller, such as a ReplicaSet's Deployment. */
  owner: Owner.optional(),
  replicas: z.number().optional(),
  selector: Selector,
  /** What its next pod will ask for. */
  template: Size,
  /** What its Deployment's annotation says, if it has one. */
  asksSurge: z.boolean().optional(),
  /** Its Deployment was last known to want one pod, and to allow a second beside it. */
  maySurge: z.boolean().optional(),
  /** A Deployment's ReplicaSet's, or the one that a StatefulSet is rolling out. */
  revision: z.string().optional(),
  /** When it took on that revision, as far as is known. */
  revisedAt: z.number().optional(),
  /** The node that its template names, which bypasses the scheduler. */
  pinnedTo: z.string().optional(),
  /** A DaemonSet's next pod, with the tolerations that its controller adds. */
  daemon: PodShape.optional(),
});
export type WorkloadFact = z.infer<typeof WorkloadFact>;

export const VolumeClaimFact = z.object({
  /** Empty until bound. */
  volume: z.string(),
  accessModes: z.array(z.string()),
  deleting: z.boolean(),
});
export type VolumeClaimFact = z.infer<typeof VolumeClaimFact>;

export const VolumeFact = z.object({
  /** Alternatives. Absent means any node. */
  nodeAffinity: z.array(NodeTerm).optional(),
  /** From its zone and region labels, under the keys that it uses. */
  zones: z.array(Requirement),
  /** Its CSI driver, or the one that its in-tree type has migrated to. */
  driver: z.string().optional(),
});
export type VolumeFact = z.infer<typeof VolumeFact>;

export const StorageClassFact = z.object({
  driver: z.string(),
  isDefault: z.boolean(),
  /** Alternatives. Absent means any node. */
  allowedTopologies: z.array(NodeTerm).optional(),
});
export type StorageClassFact = z.infer<typeof StorageClassFact>;

const Backoff = z.object({ until: z.number(), failures: z.number(), message: z.string() });

/** Stored in ebb's ConfigMap, so this format must stay readable by every later release. */
export const Memory = z.object({
  version: z.literal(1),
  /** Offerings that failed to launch, by `offeringKey`. */
  soldOut: z.record(z.string(), Backoff),
  /** Pools in which nothing new starts, by name. */
  failedPools: z.record(z.string(), Backoff),
  /** Nodes that were given back, by UID. */
  givenBack: z.record(z.string(), Backoff),
  /** Workloads whose pods needed a new node after a removal, by the UID of their controller. */
  cameBack: z.record(z.string(), Backoff),
  history: History.optional(),
});
export type Memory = z.infer<typeof Memory>;

/** What the configuration says of one cluster. `layers` give each pool its settings; the rest is about the whole. */
export const Policy = z.object({
  layers: z.array(Layer),
  stage: Stage.optional(),
  /** Those that are on in some pool. */
  deprovisioners: z.object({
    expiration: z.boolean(),
    drift: z.boolean(),
    emptiness: z.boolean(),
    consolidation: z.boolean(),
  }),
  scoring: z.enum(['LeastAllocated', 'MostAllocated']),
  /** The snapshot serves a dry run, for which every pool counts as adopted. */
  dryRun: z.boolean().optional(),
  /** Where lone replicas surge without being annotated. */
  surgeNamespaces: z.array(z.string()).optional(),
  /** A plain node is in the pool of the first that selects it. */
  groups: z.array(z.object({ selector: Selector, pool: PoolFact })).optional(),
});
export type Policy = z.infer<typeof Policy>;

/** Every table of a cluster but its pods. Namespaced objects are keyed `namespace/name`, the rest by name. */
export const TABLES = {
  nodes: NodeFact,
  claims: ClaimFact,
  pools: PoolFact,
  overlays: Overlay,
  pdbs: PdbFact,
  /** Keyed `kind/namespace/name`. */
  workloads: WorkloadFact,
  /** Only those that select pods. */
  services: z.object({ namespace: z.string(), selector: Labels }),
  namespaces: Labels,
  volumeClaims: VolumeClaimFact,
  volumes: VolumeFact,
  storageClasses: StorageClassFact,
  /** By node name, then by driver. */
  attachLimits: Resources,
  /**
   * When a pod last left each node whose claim does not say, as the ingest saw it. Under `ONLY`, when the ingest began:
   * any node may have lost a pod just before.
   */
  departures: z.number(),
  // These have one row, under the key `ONLY`. They travel with the cluster so that every actor sees the same.
  catalog: Catalog,
  policy: Policy,
  /** The latest word of the clusters that drift in stages. There is no row while none comes. */
  stages: z.array(StageReport),
  memory: Memory.extend({ pauses: Pauses.optional() }),
};
export type TableName = keyof typeof TABLES;
export type Row<Table extends TableName> = z.infer<(typeof TABLES)[Table]>;

/** A pod that has not finished. Pods travel as columns, so this has no schema of its own. */
export type PodFact = {
  /** `namespace/name`. */
  key: string;
  uid: string;
  shape: PodShape;
  /** Where it is bound or nominated; otherwise empty. */
  node: string;
  bound: boolean;
  ready: boolean;
  /** Also while it is `surging`: either way its successor has been asked for. */
  terminating: boolean;
  /** ebb has taken it out of its ReplicaSet, and it serves on until its successor is Ready. */
  surging?: true;
  createdAt: number;
  /** The annotation that forbids evicting it. `until` is `Infinity` unless it gave a duration. */
  optOut?: { annotation: string; until: number };
};
