// The objects that own, select or protect pods.
import { z } from 'zod';
import { SURGE } from '../names.ts';
import { DESIRED_REPLICAS, MAX_REPLICAS, REVISION } from './annotations.ts';
import {
  annotations,
  identity,
  integer,
  labels,
  LabelSelector,
  ownerReferences,
  section,
  text,
  time,
} from './common.ts';
import { PodSpec } from './pod.ts';

const metadata = z.object({
  ...identity,
  namespace: text,
  ownerReferences,
  annotations: annotations(SURGE, DESIRED_REPLICAS, MAX_REPLICAS, REVISION),
  creationTimestamp: time,
});
const template = z.object({ metadata: section({ labels }), spec: PodSpec });

/** A ReplicaSet, StatefulSet, Job or DaemonSet. */
export const Workload = z.object({
  metadata,
  spec: z.object({
    replicas: integer,
    selector: LabelSelector,
    template,
    updateStrategy: section({ type: text, rollingUpdate: section({ partition: integer }) }),
  }),
  status: section({ currentRevision: text, updateRevision: text }),
});
export type Workload = z.infer<typeof Workload>;

export const ReplicationController = z.object({
  metadata,
  spec: z.object({ replicas: integer, selector: labels, template }),
});
export type ReplicationController = z.infer<typeof ReplicationController>;

export const Service = z.object({
  metadata: z.object({ ...identity, namespace: text }),
  spec: section({ selector: labels }),
});
export type Service = z.infer<typeof Service>;

export const PodDisruptionBudget = z.object({
  metadata: z.object({ ...identity, namespace: text, generation: integer }),
  spec: section({ selector: LabelSelector, unhealthyPodEvictionPolicy: text }),
  status: section({
    observedGeneration: integer,
    disruptionsAllowed: integer,
    currentHealthy: integer,
    desiredHealthy: integer,
    expectedPods: integer,
  }),
});
export type PodDisruptionBudget = z.infer<typeof PodDisruptionBudget>;

export const Namespace = z.object({ metadata: z.object({ ...identity, labels }) });
export type Namespace = z.infer<typeof Namespace>;
