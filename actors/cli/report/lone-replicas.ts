import type { PodFact } from '../../../protocol/cluster/facts.ts';
import type { ClusterState } from '../../../protocol/cluster/state.ts';
import type { Move } from '../../../protocol/command.ts';
import { surgingSet } from '../../../workers/rules/surge.ts';

/** `loneReplica`: nothing else serves its workload from its eviction until its successor is Ready. */
export type ReportedMove = Move & { loneReplica?: true };

export const LONE_REPLICA = 'lone replica: down until its successor is Ready';

export function loneReplicaMarker(state: ClusterState): (move: Move) => ReportedMove {
  const byWorkload = new Map<string, PodFact[]>();
  for (const pod of state.pods.values()) {
    const { owner, namespace, role } = pod.shape;
    if (!owner || role !== 'workload' || owner.kind === 'Job' || pod.terminating) continue;
    // A Deployment is one workload, however many ReplicaSets it has.
    const top =
      (owner.kind === 'ReplicaSet' && state.tables.workloads.get(`ReplicaSet/${namespace}/${owner.name}`)?.owner) ||
      owner;
    if (!byWorkload.get(top.uid)?.push(pod)) byWorkload.set(top.uid, [pod]);
  }
  const lone = new Set<string>();
  for (const pods of byWorkload.values()) {
    const serving = pods.length === 1 ? pods : pods.filter(({ ready }) => ready);
    if (serving.length === 1 && !surgingSet(serving[0]!, state)?.maySurge) lone.add(serving[0]!.key);
  }
  return (move) => (lone.has(move.pod) ? { ...move, loneReplica: true } : move);
}
