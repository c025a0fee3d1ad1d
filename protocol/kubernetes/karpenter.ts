import { z } from 'zod';
import { parseDuration } from '../duration.ts';
import { ADOPTED } from '../names.ts';
import {
  annotations,
  Condition,
  Expression,
  identity,
  integer,
  labels,
  lifetime,
  list,
  ResourceList,
  section,
  Taints,
  text,
  time,
} from './common.ts';

export const V1 = 'karpenter.sh/v1';

const durationOrNever = z
  .string()
  .refine(
    (value) => value === 'Never' || (parseDuration(value) ?? -1) >= 0,
    'expected Never or a duration such as 720h',
  )
  .nullish();

/** What a claim copies from its pool's template. */
const copied = {
  nodeClassRef: section({ group: text, kind: text, name: text }),
  taints: Taints,
  startupTaints: Taints,
  expireAfter: durationOrNever,
  terminationGracePeriod: text,
};

export const ClaimStatus = section({
  providerID: text,
  allocatable: ResourceList,
  capacity: ResourceList,
  lastPodEventTime: time,
  conditions: list(Condition.extend({ reason: text, lastTransitionTime: time })),
});

export const NodeClaim = z.object({
  metadata: z.object({ ...identity, ...lifetime, labels }),
  spec: section(copied),
  status: ClaimStatus,
});
export type NodeClaim = z.infer<typeof NodeClaim>;

/** Its text is not checked here: a budget that cannot be read stops its pool, not the whole cluster. */
const PoolBudget = z.object({
  nodes: z.union([z.string(), z.number()]).nullish(),
  reasons: list(z.string()),
  schedule: text,
  duration: text,
});
export type PoolBudget = z.infer<typeof PoolBudget>;

export const NodePool = z.object({
  metadata: z.object({ ...identity, deletionTimestamp: time, annotations: annotations(ADOPTED) }),
  spec: z.object({
    replicas: integer,
    weight: integer,
    limits: ResourceList,
    disruption: section({ consolidationPolicy: text, consolidateAfter: durationOrNever, budgets: list(PoolBudget) }),
    template: section({
      metadata: section({ labels }),
      spec: section({ ...copied, requirements: list(Expression.extend({ minValues: integer })) }),
    }),
  }),
  status: section({ conditions: list(Condition) }),
});
export type NodePool = z.infer<typeof NodePool>;

export const NodeOverlay = z.object({
  metadata: z.object(identity),
  spec: z.object({
    weight: integer,
    requirements: list(Expression),
    price: z
      .string()
      .regex(/^\d+(\.\d+)?$/, 'expected a price such as 0.25')
      .nullish(),
    priceAdjustment: z
      .string()
      .regex(/^[+-](\d+|\d*\.\d+)%?$/, 'expected a signed amount such as +0.05 or -15%')
      .nullish(),
    capacity: ResourceList,
  }),
  status: section({ conditions: list(Condition) }),
});
export type NodeOverlay = z.infer<typeof NodeOverlay>;
