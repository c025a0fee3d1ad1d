// About how long a plan would take.
import type { ClusterState } from '../../../protocol/cluster/state.ts';
import type { Command } from '../../../protocol/command.ts';
import { pdbLookup } from '../../../workers/rules/vetoes.ts';
import { mostUnavailable } from '../../executor/pacing.ts';

/** Usual times, since a dump does not hold the cluster's own. docs/plan.md states them. */
const SECONDS = { boot: 120, wave: 60, pod: 30 };

/** Replacements boot ahead of their turn, so only the first is waited for. Then the budget or a workload sets the pace. */
export function estimatedSeconds(state: ClusterState, waves: Command[][]): number {
  const commands = waves.flat();
  const boot = commands.some(({ launch }) => launch.length > 0) ? SECONDS.boot : 0;
  return boot + Math.max(waves.length * SECONDS.wave, mostRounds(state, commands) * SECONDS.pod);
}

/** Of the workload or PDB whose pods take the most turns to move. */
function mostRounds(state: ClusterState, commands: Command[]): number {
  const pdbsOf = pdbLookup(state.tables.pdbs.values());
  const replicas = new Map<string | undefined, number>();
  for (const { shape } of state.pods.values())
    replicas.set(shape.owner?.uid, (replicas.get(shape.owner?.uid) ?? 0) + 1);

  const moved = new Map<unknown, number>();
  let most = 0;
  for (const { pod } of commands.flatMap(({ moves }) => moves)) {
    const shape = state.pods.get(pod)?.shape;
    if (!shape) continue;
    const [[pdb], owner] = [pdbsOf(shape), shape.owner?.uid];
    const atOnce = pdb ? Math.max(1, pdb.allowed) : mostUnavailable(replicas.get(owner)!);
    const count = (moved.get(pdb ?? owner) ?? 0) + 1;
    moved.set(pdb ?? owner, count);
    most = Math.max(most, Math.ceil(count / atOnce));
  }
  return most;
}
