import { z } from 'zod';
import { DO_NOT_DISRUPT, RECORD } from '../names.ts';
import { DO_NOT_CONSOLIDATE, SCALE_DOWN_DISABLED } from './annotations.ts';
import {
  annotations,
  Condition,
  flag,
  identity,
  labels,
  lifetime,
  list,
  ResourceList,
  section,
  Taints,
  text,
} from './common.ts';

export const Node = z.object({
  metadata: z.object({
    ...identity,
    ...lifetime,
    labels,
    annotations: annotations(RECORD, DO_NOT_DISRUPT, DO_NOT_CONSOLIDATE, SCALE_DOWN_DISABLED),
  }),
  spec: section({ providerID: text, unschedulable: flag, taints: Taints }),
  status: section({
    allocatable: ResourceList,
    capacity: ResourceList,
    conditions: list(Condition),
    images: list(z.object({ names: list(z.string()), sizeBytes: z.number().nullish() })),
  }),
});
export type Node = z.infer<typeof Node>;
