// A command removes nodes and may launch others first. Selectors propose commands; the executor records them on nodes.
import { z } from 'zod';
import { Labels, Resources } from './cluster/scheduling.ts';

/** In order of precedence. */
export const Reason = z.enum(['expired', 'drifted', 'empty', 'underutilized']);
export type Reason = z.infer<typeof Reason>;

export const Deprovisioner = z.enum(['expiration', 'drift', 'emptiness', 'consolidation']);
export type Deprovisioner = z.infer<typeof Deprovisioner>;

export const Launch = z.object({
  /** A placeholder in a plan; the claim's name once admitted. */
  name: z.string(),
  pool: z.string(),
  /** `null` where no type is known: the provider picks one that holds `requests` within the pool's requirements. */
  instanceType: z.string().nullable(),
  /** Other types that the claim allows. Each is at least as large, and cheap enough for the command. */
  alternatives: z.array(z.string()),
  zone: z.string().nullable(),
  capacityType: z.string(),
  /** Whole micro-dollars an hour. */
  price: z.number().nullable(),
  /** A value for each label that the pool requires and no provider sets. */
  labels: Labels,
  /** Of the daemons and of the pods forecast to land on it. */
  requests: Resources,
});
export type Launch = z.infer<typeof Launch>;

export const Move = z.object({ pod: z.string(), to: z.string() });
export type Move = z.infer<typeof Move>;

export const Command = z.object({
  reason: Reason,
  /** Names get reused; UIDs do not. */
  remove: z.array(z.object({ name: z.string(), uid: z.string() })).min(1),
  launch: z.array(Launch),
  /** In eviction order. */
  moves: z.array(Move),
  /** Pods that will wait. Only a node past its expiry deadline goes with any. */
  unplaced: z.array(z.object({ pod: z.string(), message: z.string() })),
});
export type Command = z.infer<typeof Command>;

/** Stored on each node of a command, so this format must stay readable by every later release. */
export const CommandRecord = z.object({
  version: z.literal(1),
  id: z.string(),
  reason: Reason,
  /** Each node goes at its own pace. It holds a place in the budget from `draining` on. */
  phase: z.enum(['waiting', 'draining', 'deleting']),
  /** When the phase began, so that a restart cannot extend a deadline. */
  since: z.number(),
  launch: z.array(Launch),
  /** The names of all its nodes, if it launches in order to save. */
  paidBy: z.array(z.string()).optional(),
  /** Pods on the node may have been taken out of their ReplicaSets, and must be put back if it stays. */
  surging: z.boolean().optional(),
});
export type CommandRecord = z.infer<typeof CommandRecord>;

export const KeptCode = z.enum([
  // The node itself.
  'control-plane',
  'unmanaged',
  'not-adopted',
  'static-pool',
  'not-initialized',
  'deleting',
  'in-progress',
  'opt-out',
  // Its pool, or the configuration.
  'budget',
  'policy',
  'too-recent',
  'paused',
  'backoff',
  'limits',
  // A control of the operator's or of a team's. The blocker's `control` names it.
  'window',
  'rate',
  'saving-floor',
  'cooldown',
  'spare',
  'preference',
  'team',
  'jobs',
  'rollout',
  'unsteady',
  'staged',
  // A pod that may not be evicted.
  'pdb',
  'no-controller',
  'local-storage',
  'unforecastable',
  'nominated',
  'came-back',
  // A pod that has nowhere to go, by the filter that stops it.
  'resources',
  'taint',
  'node-affinity',
  'host-port',
  'volume',
  'spread',
  'pod-affinity',
  'pod-anti-affinity',
  'no-other-node',
  // Money.
  'no-saving',
  'unknown-price',
  'prepaid',
  'needed',
]);
export type KeptCode = z.infer<typeof KeptCode>;

/** Why a node stays. `message` names the pod, the rule and the object in the way; so do the fields, for programs. */
export const Blocker = z.object({
  code: KeptCode,
  message: z.string(),
  pod: z.string().optional(),
  object: z.string().optional(),
  /** The setting or annotation that holds it. */
  control: z.string().optional(),
  /** When that lifts at the latest, if time alone will lift it. */
  until: z.iso.datetime().optional(),
});
export type Blocker = z.infer<typeof Blocker>;

/** `price` is the node's, in whole micro-dollars an hour. */
export const Kept = Blocker.extend({ node: z.string(), price: z.number().nullable() });
export type Kept = z.infer<typeof Kept>;

/** A selector's whole present opinion: each proposal replaces its last. */
export const Proposal = z.object({
  from: Deprovisioner,
  /** The snapshot that it was made on. The executor must not judge it on an older one. */
  basedOn: z.object({ epoch: z.string(), revision: z.number() }),
  /** The next commands, best first. Consolidation's follow the end state, so they can have any reason. */
  commands: z.array(Command),
  /** Names of the nodes that are due to go soon and should carry the soft taint. */
  marks: z.array(z.string()),
  /** How many nodes this deprovisioner would remove if nothing held them. */
  eligible: z.number(),
  /** Those of them that are held. */
  kept: z.array(Kept),
});
export type Proposal = z.infer<typeof Proposal>;
