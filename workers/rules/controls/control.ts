// What a control is: a question about one node, which the planner, `explain` and the executor all ask in the same way.
import type { PodFact } from '../../../protocol/cluster/facts.ts';
import type { PodShape } from '../../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../../protocol/cluster/state.ts';
import type { Blocker, KeptCode } from '../../../protocol/command.ts';
import type { History } from '../../../protocol/policy/history.ts';
import type { Occasion, SettingName } from '../../../protocol/policy/settings.ts';
import type { Machine } from '../machines.ts';
import { DEPROVISIONER_OF } from '../reasons.ts';
import { needsEviction } from '../vetoes.ts';

/** The cluster at one moment. */
export type Scene = {
  state: ClusterState;
  machines: readonly Machine[];
  history: History;
  now: number;
  mode: 'preview' | 'live';
  /** Bound or nominated. With no name, the pods that are neither. */
  podsOn(node: string): readonly PodFact[];
  /** False only if no pod has annotations of ebb's, which saves looking. */
  mayHaveWishes: boolean;
};

/** What ebb would do. `pods` stands in for the node's own, where only some would go or a fresher read has them. */
export type Case = { machine: Machine; occasion: Occasion; pods?: readonly PodFact[] | undefined };
export type Control = (scene: Scene, about: Case) => Blocker | undefined;

export const HOUR_MS = 3_600_000;
export const OCCASIONS = [...Object.keys(DEPROVISIONER_OF), 'misplaced'] as Occasion[];

export const podsToMove = (scene: Scene, { machine, pods }: Omit<Case, 'occasion'>) =>
  (pods ?? scene.podsOn(machine.name)).filter(needsEviction);

/** The UID of what scales the pod: a Deployment rather than its ReplicaSet. */
export function workloadOf({ owner, namespace }: PodShape, { tables }: ClusterState): string {
  const set = owner?.kind === 'ReplicaSet' ? tables.workloads.get(`ReplicaSet/${namespace}/${owner.name}`) : undefined;
  return (set?.owner ?? owner)?.uid ?? '';
}

/** For what many nodes ask of the same scene. */
export function perScene<Value>(compute: (scene: Scene) => Value): (scene: Scene) => Value {
  const known = new WeakMap<Scene, Value>();
  return (scene) => (known.has(scene) ? known : known.set(scene, compute(scene))).get(scene)!;
}

type Hold = Pick<Blocker, 'pod' | 'object'> & {
  code: KeptCode;
  control: SettingName | 'stages' | `kube-ebb.io/${string}`;
  says: string;
  /** What ends it, if not time alone: "when the rollout ends". */
  lifts?: string;
  /** By when it ends in any case. */
  until?: number;
};

export const timeText = (time: number) => new Date(Math.ceil(time / 1000) * 1000).toISOString().replace('.000', '');

/** Every control's answer names the control, and says when it lifts. */
export function held({ says, lifts, until = Infinity, ...hold }: Hold): Blocker {
  const time = until < Infinity ? timeText(until) : undefined;
  const end = lifts ? `${lifts}${time ? `, by ${time}` : ''}` : time ? `at ${time}` : 'when that is changed';
  return { ...hold, message: `${says}; ${hold.control} lifts ${end}`, ...(time && { until: time }) };
}
