// How many pods of each workload may be evicted now.
import type { PdbFact, PodFact } from '../../protocol/cluster/facts.ts';
import type { PodShape } from '../../protocol/cluster/scheduling.ts';
import { append } from '../../workers/rules/label-index.ts';
import { evictsFreely } from '../../workers/rules/vetoes.ts';
import { UNAVAILABLE_SHARE } from './limits.ts';
import type { PodIndex } from './pod-index.ts';

export type Willing = { pods: PodFact[]; allowed: number };

export type Pace = {
  pods: PodIndex;
  pdbsOf: (shape: PodShape) => PdbFact[];
  /** Whether the pod was evicted, whatever the snapshot says. */
  isEvicted: (pod: PodFact) => boolean;
  /** A workload's evicted pods whose successor has not been seen. */
  owed: (workload: string) => number;
  /** Evictions that a PDB's status does not show yet. */
  unshown: (pdb: PdbFact) => number;
};

export const mostUnavailable = (replicas: number) => Math.max(1, Math.floor(replicas * UNAVAILABLE_SHARE));

function underPdb(pdb: PdbFact, pods: PodFact[], { unshown }: Pace): Willing[] {
  const free = pods.filter((pod) => evictsFreely(pod, pdb));
  return [
    { pods: pods.filter((pod) => !evictsFreely(pod, pdb)), allowed: pdb.allowed - unshown(pdb) },
    { pods: free, allowed: free.length },
  ];
}

function withNoPdb(workload: string, pods: PodFact[], pace: Pace): Willing[] {
  const live = pace.pods.podsOf(workload).filter((pod) => !pod.terminating && !pace.isEvicted(pod));
  const owed = pace.owed(workload);
  const wanted = pace.pods.replicasOf(workload) ?? live.length + owed;
  const limit = mostUnavailable(wanted);
  const unavailable = Math.max(owed, wanted - live.filter((pod) => pod.ready).length);
  const unready = pods.filter((pod) => !pod.ready);
  // Evicting an unready pod costs nothing, unless the snapshot lags and it is Ready by now. So those are paced too.
  return unready.length > 0 ? [{ pods: unready, allowed: limit - owed }] : [{ pods, allowed: limit - unavailable }];
}

/** The groups of `candidates` that may lose a pod. Each keeps the candidates' order. */
export function willing(candidates: PodFact[], pace: Pace): Willing[] {
  const byPdb = new Map<PdbFact, PodFact[]>();
  const byWorkload = new Map<string, PodFact[]>();
  for (const pod of candidates) {
    const [pdb] = pace.pdbsOf(pod.shape);
    if (pdb) append(byPdb, pdb, pod);
    else append(byWorkload, pace.pods.workloadOf(pod), pod);
  }
  return [
    ...[...byPdb].flatMap(([pdb, pods]) => underPdb(pdb, pods, pace)),
    ...[...byWorkload].flatMap(([workload, pods]) => withNoPdb(workload, pods, pace)),
  ].filter(({ pods, allowed }) => allowed > 0 && pods.length > 0);
}

/** As much of `chosen` as the groups permit. The simulator's answer is older than they are. */
export function within(groups: Willing[], chosen: PodFact[]): PodFact[] {
  const left = new Map(groups.map((group) => [group, group.allowed]));
  const groupOf = new Map(groups.flatMap((group) => group.pods.map(({ uid }) => [uid, group] as const)));
  return chosen.filter(({ uid }) => {
    const group = groupOf.get(uid);
    if (!group || left.get(group)! <= 0) return false;
    groupOf.delete(uid);
    left.set(group, left.get(group)! - 1);
    return true;
  });
}
