// The JSON that people and monitors read. Times are ISO 8601 and money is by the hour. Fields may be added.
import { z } from 'zod';
import { Blocker, CommandRecord, Deprovisioner, Reason } from './command.ts';
import { Pause } from './pause.ts';

export const Role = z.enum(['ingest', 'selectors', 'executor', 'monitor']);
export type Role = z.infer<typeof Role>;

const Event = z.object({ cluster: z.string(), time: z.iso.datetime() });

/** The fields that every event starts with. */
export const stamp = (cluster: string, now: number) => ({ cluster, time: new Date(now).toISOString() });

export const dollars = (microDollars: number | null) => (microDollars === null ? null : microDollars / 1e6);

/** The sign or code of a price list that is not in dollars. */
const currency = z.string().optional();

/** A command was admitted, or would have been. */
export const Decision = Event.extend({
  id: z.string(),
  reason: Reason,
  dryRun: z.boolean(),
  nodes: z.array(z.string()),
  launches: z.array(
    z.object({
      name: z.string(),
      pool: z.string(),
      instanceType: z.string().nullable(),
      zone: z.string().nullable(),
      capacityType: z.string(),
      price: z.number().nullable(),
    }),
  ),
  /** How many pods will be evicted. */
  moves: z.number(),
  /** Negative if the replacements cost more; `null` if a price is unknown. */
  saving: z.number().nullable(),
  currency,
  /** Pods that will wait, because their node is past its deadline. */
  unplaced: z.array(z.object({ pod: z.string(), message: z.string() })).optional(),
  expiry: z.array(z.object({ node: z.string(), lifetimeMs: z.number(), overdueMs: z.number() })).optional(),
  drift: z.array(z.object({ node: z.string(), message: z.string() })).optional(),
});
export type Decision = z.infer<typeof Decision>;

/** A node of a command entered a `phase`, or ended with an `outcome`. */
export const Progress = Event.extend({
  /** The decision's. */
  id: z.string(),
  node: z.string(),
  reason: Reason.optional(),
  phase: CommandRecord.shape.phase.optional(),
  outcome: z.enum(['removed', 'kept']).optional(),
  message: z.string(),
});
export type Progress = z.infer<typeof Progress>;

/** Sent by each role for each of its clusters, every few seconds. */
export const Health = Event.extend({
  role: Role,
  /** Tells replicas apart: host and process id. */
  instance: z.string(),
  /** `silent` is the monitor's word for an actor that has stopped reporting. */
  state: z.enum(['ok', 'degraded', 'stopped', 'silent']),
  message: z.string().optional(),
  /** Messages that this process has dropped since it started. */
  dropped: z.object({ malformed: z.number(), untrusted: z.number(), overflow: z.number(), unsent: z.number() }),
});
export type Health = z.infer<typeof Health>;

const Held = Blocker.extend({ node: z.string() });

/** What only the executor knows. It sends this every few seconds, and each replaces its last. */
export const ExecutorReport = Event.extend({
  /** It holds the cluster's Lease. */
  leader: z.boolean(),
  dryRun: z.boolean(),
  /** Evicted pods whose successor did and did not land where it was forecast to. */
  forecast: z.object({ hits: z.number(), misses: z.number() }),
  /** Proposed nodes that it has not admitted. */
  blockers: z.array(Held),
});
export type ExecutorReport = z.infer<typeof ExecutorReport>;

/** How far the selectors have kept up with the cluster. */
export const Standing = Event.extend({
  /** Every proposal accounts for the snapshot up to here. */
  revision: z.number(),
  /** For how long they have known of a change that some proposal does not account for yet. */
  behindMs: z.number(),
});

/** The cluster in figures, from its ingest. */
export const Inventory = Event.extend({
  nodes: z.number(),
  pods: z.number(),
  /** Of the nodes whose price is known; `null` if none is. */
  cost: z.number().nullable(),
  currency,
  unpriced: z.number(),
  /** The prices are the built-in ones and the cluster is not known to be in their region. */
  estimated: z.boolean(),
  pools: z.array(
    z.object({
      name: z.string(),
      adopted: z.boolean(),
      fenced: z.boolean(),
      nodes: z.number(),
      /** How many may be out of service, by reason unless there is no limit, and how many are. */
      budget: z.object({ allowed: z.partialRecord(Reason, z.number()), held: z.number() }).optional(),
    }),
  ),
  pauses: z.array(Pause).default([]),
  inFlight: z.array(
    z.object({
      id: z.string(),
      reason: Reason,
      nodes: z.array(z.object({ name: z.string(), phase: CommandRecord.shape.phase, since: z.iso.datetime() })),
      launches: z.array(z.string()),
    }),
  ),
});
export type Inventory = z.infer<typeof Inventory>;

const Load = z.object({ cpu: z.number(), memory: z.number(), pods: z.number() });

/** CPU is in millicores, and memory in bytes. `marked` is due to go soon. */
export const ListedNode = z.object({
  name: z.string(),
  pool: z.string().nullable(),
  instanceType: z.string().nullable(),
  zone: z.string().nullable(),
  capacityType: z.string(),
  price: z.number().nullable(),
  allocatable: Load,
  requested: Load,
  state: z.enum(['starting', 'ready', 'not-ready', 'cordoned', 'marked', ...CommandRecord.shape.phase.options]),
  /** Of the command that is removing it. */
  reason: Reason.optional(),
});
export type ListedNode = z.infer<typeof ListedNode>;

export const NodeList = Event.extend({ nodes: z.array(ListedNode) });
export type NodeList = z.infer<typeof NodeList>;

/** The cost from `time` on. `removed` nodes and the `saving` of finished commands count from the monitor's start. */
export const TrendPoint = z.object({
  time: z.iso.datetime(),
  cost: z.number().nullable(),
  removed: z.number(),
  saving: z.number(),
});
export type TrendPoint = z.infer<typeof TrendPoint>;

/** All that the monitor knows of a cluster. */
export const Status = Event.extend({
  /** `null` until the cluster has been read. */
  inventory: Inventory.omit({ cluster: true }).nullable(),
  dryRun: z.boolean(),
  /** How many nodes each deprovisioner would remove if nothing held them. */
  eligible: z.partialRecord(Deprovisioner, z.number()),
  /** How many nodes are held, by code. `blockers` names the first of them. */
  blocked: z.record(z.string(), z.number()),
  blockers: z.array(Held),
  forecast: ExecutorReport.shape.forecast.extend({ hitRate: z.number().nullable() }),
  actors: z.array(Health.omit({ cluster: true })),
  /** Oldest first, for up to a day. */
  trend: z.array(TrendPoint),
});
export type Status = z.infer<typeof Status>;
