// A v1 NodePool, as far as launching from it and handing it over need. Decisions use the smaller `PoolFact`.
import { z } from 'zod';
import { Labels } from '../cluster/scheduling.ts';

export const Taint = z.object({
  key: z.string(),
  value: z.string().optional(),
  effect: z.string(),
  timeAdded: z.string().optional(),
});

export const Requirement = z.object({
  key: z.string(),
  operator: z.string(),
  values: z.array(z.string()).optional(),
  minValues: z.number().optional(),
});

export type Requirement = z.infer<typeof Requirement>;

export const PoolMetadata = z.object({
  name: z.string(),
  uid: z.string(),
  resourceVersion: z.string(),
  generation: z.number().optional(),
  annotations: Labels.default({}),
});

export const Template = z.object({
  metadata: z.object({ labels: Labels.optional(), annotations: Labels.optional() }).optional(),
  // Loose, because a claim copies it whole, with any field that a later Karpenter adds.
  spec: z.looseObject({
    nodeClassRef: z.object({ group: z.string(), kind: z.string(), name: z.string() }),
    requirements: z.array(Requirement).default([]),
    taints: z.array(Taint).optional(),
    startupTaints: z.array(Taint).optional(),
    expireAfter: z.string().optional(),
    terminationGracePeriod: z.string().optional(),
  }),
});
export type Template = z.infer<typeof Template>;

const Budget = z.looseObject({
  nodes: z.string().optional(),
  schedule: z.string().optional(),
  reasons: z.array(z.string()).optional(),
});
export type Budget = z.infer<typeof Budget>;

export const NodePool = z.object({
  metadata: PoolMetadata,
  spec: z.object({
    template: Template,
    replicas: z.number().optional(),
    disruption: z.object({ budgets: z.array(Budget).optional() }).optional(),
  }),
});
export type NodePool = z.infer<typeof NodePool>;
