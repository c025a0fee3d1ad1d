// What decides where a pod may run, in canonical form: equal meaning gives equal JSON.
import { z } from 'zod';

export const Labels = z.record(z.string(), z.string());
export type Labels = z.infer<typeof Labels>;

/** CPU in millicores; everything else in whole units, such as bytes. */
export const Resources = z.record(z.string(), z.number());
export type Resources = z.infer<typeof Resources>;

/** The operator stays a string: one that ebb does not know matches nothing. */
export const Requirement = z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()) });
export type Requirement = z.infer<typeof Requirement>;

/** All must hold, so an empty list selects everything. `null` selects nothing. */
export const Selector = z.array(Requirement).nullable();
export type Selector = z.infer<typeof Selector>;

export const NodeTerm = z.object({ labels: z.array(Requirement), fields: z.array(Requirement) });
export type NodeTerm = z.infer<typeof NodeTerm>;

export const Taint = z.object({ key: z.string(), value: z.string(), effect: z.string() });
export type Taint = z.infer<typeof Taint>;

/** An empty key or effect matches any. */
export const Toleration = Taint.extend({ operator: z.string(), seconds: z.number().optional() });
export type Toleration = z.infer<typeof Toleration>;

/** Label keys are already merged into `selector`, and the pod's own namespace into `namespaces` where it applies. */
export const PodTerm = z.object({
  topologyKey: z.string(),
  selector: Selector,
  namespaces: z.array(z.string()),
  namespaceSelector: Selector,
});
export type PodTerm = z.infer<typeof PodTerm>;

/** Label keys are already merged into `selector`. */
export const Spread = z.object({
  topologyKey: z.string(),
  selector: Selector,
  maxSkew: z.number(),
  required: z.boolean(),
  minDomains: z.number(),
  honourAffinity: z.boolean(),
  honourTaints: z.boolean(),
});
export type Spread = z.infer<typeof Spread>;

export const HostPort = z.object({ ip: z.string(), protocol: z.string(), port: z.number() });
export type HostPort = z.infer<typeof HostPort>;

export const Owner = z.object({ kind: z.string(), name: z.string(), uid: z.string() });
export type Owner = z.infer<typeof Owner>;

export const Size = z.object({
  /** As the scheduler's filter counts them, with `pods: 1`. Zero amounts are left out. */
  requests: Resources,
  /** As its least-allocated score counts them: a container that names none is given 100m and 200 MiB. */
  scoredCpu: z.number(),
  scoredMemory: z.number(),
});
export type Size = z.infer<typeof Size>;

/** A class of pods that schedule alike. */
export const PodShape = Size.extend({
  namespace: z.string(),
  labels: Labels,
  /** The controller, if there is one. */
  owner: Owner.optional(),
  /** Daemon and mirror pods go with their node. A daemon's pin to its own node is left out of its affinity. */
  role: z.enum(['workload', 'daemon', 'mirror']),
  priority: z.number(),
  nodeSelector: z.array(Requirement),
  /** Alternatives. Absent means any node. */
  nodeAffinity: z.array(NodeTerm).optional(),
  preferredNodes: z.array(z.object({ weight: z.number(), term: NodeTerm })),
  tolerations: z.array(Toleration),
  affinity: z.array(PodTerm),
  antiAffinity: z.array(PodTerm),
  /** Preferred anti-affinity has a negative weight. */
  preferredPods: z.array(z.object({ weight: z.number(), term: PodTerm })),
  spread: z.array(Spread),
  /** `ip` is `0.0.0.0` for every address. */
  hostPorts: z.array(HostPort),
  /** Names of the volume claims that outlive the pod. */
  volumeClaims: z.array(z.string()),
  /** The storage class of each generic ephemeral volume; empty for the default class. */
  ephemeralVolumes: z.array(z.string()),
  /** One id for each container, init containers included. */
  images: z.array(z.number()),
  /** A volume on the node's own disk that the pod has not declared safe to lose. */
  localVolume: z.string().optional(),
  /** ebb's own annotations, as they were written. */
  wishes: z.object({ window: z.string().optional(), skip: z.string().optional() }).optional(),
  /** Why ebb cannot forecast this pod, to follow its name: "uses the scheduler volcano". */
  unforecastable: z.string().optional(),
});
export type PodShape = z.infer<typeof PodShape>;
