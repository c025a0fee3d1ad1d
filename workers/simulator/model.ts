// The things that the simulator moves about. Resources are numbered columns, so that the hot loops see no strings.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import type { Labels, PodShape, Resources, Taint } from '../../protocol/cluster/scheduling.ts';
import type { KeptCode } from '../../protocol/command.ts';
import type { Counter } from './counters.ts';
import type { Placement } from './placement.ts';

export const [CPU, MEMORY, PODS] = [0, 1, 2];

export type Demand = { amounts: number[]; scoredCpu: number; scoredMemory: number };

/** A volume that takes one of a node's attachments. One with no `id` is the pod's own. */
export type Attachment = { driver: string; id?: string };

export type PodClass = {
  readonly shape: PodShape;
  /** What a pod takes where it runs now. */
  readonly running: Demand;
  /** What its successor will ask for: the larger of that and its owner's template. */
  readonly successor: Demand;
  readonly attachments: Attachment[];
  readonly pods: SimPod[];
  /** Those that count its pods. */
  readonly counters: Counter[];
  /** Compiled when a pod of the class is first scheduled. */
  placement: Placement | undefined;
  rules: Rule[] | undefined;
  scorers: Scorer[] | undefined;
};

export type SimPod = {
  readonly key: string;
  readonly cls: PodClass;
  /** Absent for a pod that does not exist yet, such as a daemon on a new node. */
  readonly fact: PodFact | undefined;
  readonly terminating: boolean;
  /** It would need a place elsewhere if its node went. */
  readonly movable: boolean;
  node: SimNode | undefined;
  demand: Demand;
};

export type NodeSpec = {
  name: string;
  labels: Labels;
  /** A cordon is listed as its taint. */
  taints: readonly Taint[];
  allocatable: Resources;
  attachLimits: Resources | undefined;
  images: readonly number[];
};

export type SimNode = Omit<NodeSpec, 'allocatable'> & {
  readonly id: number;
  readonly allocatable: number[];
  readonly free: number[];
  readonly pods: SimPod[];
  scoredCpu: number;
  scoredMemory: number;
  /** Nodes of one kind look the same to every selector and toleration in the cluster. */
  kind: number;
  present: boolean;
  /** Its index among the acceptable destinations, or -1. */
  openAt: number;
};

/** Why a pod may not run on a node: "its host port 80/TCP is taken by web/edge-1". */
export type Refusal = { code: KeptCode; rule: string; object?: string };

/** One of a class's filters that depends on where other pods are. */
export type Rule = {
  /** Called once for a pod, before any `admits`. */
  prepare?(): void;
  admits(node: SimNode): boolean;
  refusal(node: SimNode): Refusal;
  /** Counters in which a pod landing on one node can change this rule's answer for another. */
  reads?: Counter[];
};

/** Adds its weighted points for each feasible node to `totals`. */
export type Scorer = (nodes: readonly SimNode[], totals: Float64Array) => void;
