// Holds still while a workload is rolling out. That is read off its controllers alone, which no eviction changes.
import type { WorkloadFact } from '../../../protocol/cluster/facts.ts';
import type { ClusterState } from '../../../protocol/cluster/state.ts';
import { append } from '../label-index.ts';
import { lastCallOf } from '../reasons.ts';
import { msOf } from '../settings.ts';
import { held, podsToMove, type Control } from './control.ts';

/** `since` is unknown for a StatefulSet in a dump. */
type Rollout = { of: string; since: number | undefined };

/** By the UID of each controller. A Deployment rolls for as long as two of its ReplicaSets want pods. */
function findRollouts({ tables }: ClusterState): Map<string, Rollout> {
  const [rollouts, byOwner] = [new Map<string, Rollout>(), new Map<string, WorkloadFact[]>()];
  for (const workload of tables.workloads.values()) {
    const { kind, namespace, name, uid, owner, replicas, revision, revisedAt } = workload;
    if (kind === 'StatefulSet' && revision) rollouts.set(uid, { of: `${kind} ${namespace}/${name}`, since: revisedAt });
    else if (kind === 'ReplicaSet' && owner && replicas) append(byOwner, owner.uid, workload);
  }
  for (const sets of byOwner.values()) {
    if (sets.length < 2) continue;
    const { owner, namespace } = sets[0]!;
    const since = Math.max(...sets.map(({ revisedAt = 0 }) => revisedAt));
    for (const { uid } of sets) rollouts.set(uid, { of: `${owner!.kind} ${namespace}/${owner!.name}`, since });
  }
  return rollouts;
}

const known = new WeakMap<ClusterState, { version: number; rollouts: Map<string, Rollout> }>();

function rolloutsIn(state: ClusterState): Map<string, Rollout> {
  const version = state.workloadsVersion;
  if (known.get(state)?.version !== version) known.set(state, { version, rollouts: findRollouts(state) });
  return known.get(state)!.rollouts;
}

export const rollouts: Control = (scene, about) => {
  const [all, { machine, occasion }] = [rolloutsIn(scene.state), about];
  if (all.size === 0) return undefined;
  const [last] = podsToMove(scene, about)
    .flatMap(({ key, shape }) => {
      const rollout = all.get(shape.owner?.uid ?? '');
      return rollout ? [{ key, of: rollout.of, since: Math.min(rollout.since ?? Infinity, scene.now) }] : [];
    })
    .sort((a, b) => b.since - a.since || (a.key < b.key ? -1 : 1));
  if (!last) return undefined;
  const until = Math.min(last.since + msOf(machine.settings['holdStill.rollouts']), lastCallOf(machine, occasion));
  if (scene.now >= until) return undefined;
  return held({
    code: 'rollout',
    control: 'holdStill.rollouts',
    says: `${last.of} is rolling out`,
    lifts: 'when that ends',
    until,
    pod: last.key,
    object: last.of,
  });
};
