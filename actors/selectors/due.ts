// Expiration, drift and emptiness differ only in the reason that they look for.
import type { ClusterState } from '../../protocol/cluster/state.ts';
import type { Command, Reason } from '../../protocol/command.ts';
import { replace } from '../../workers/questions.ts';
import { machinesOf } from '../../workers/rules/machines.ts';
import { dueReasons } from '../../workers/rules/reasons.ts';
import { needsEviction } from '../../workers/rules/vetoes.ts';
import { NO_OPINION, type Select } from './selector.ts';

const isIdle = ({ launch, moves, unplaced }: Command) => launch.length + moves.length + unplaced.length === 0;

/** Nearly always no node is, and this tells so without loading the cluster into a simulator. */
function mayBeDue(state: ClusterState, reason: Reason, now: number): boolean {
  const machines = machinesOf(state).filter(({ node, record, deleting }) => node && !record && !deleting);
  if (reason !== 'empty') return machines.some((machine) => dueReasons(machine, now).includes(reason));
  const inUse = new Set<string>();
  for (const pod of state.pods.values()) if (needsEviction(pod)) inUse.add(pod.node);
  return machines.some(({ name, claim }) => !inUse.has(name) && !claim?.command);
}

export const selectDue =
  (reason: Reason): Select =>
  async ({ pool, snapshot, situation, state }) => {
    if (!mayBeDue(state, reason, situation.now)) return NO_OPINION;
    const { nodes, next, kept } = await pool.run('due', snapshot, situation, { reason });
    const { commands, kept: stuck } = await replace(pool, snapshot, situation, next, reason);
    const idle = commands.filter(isIdle);
    const together = idle.slice(0, 1).map((first) => ({ ...first, remove: idle.flatMap(({ remove }) => remove) }));
    return {
      commands: [...together, ...commands.filter((command) => !isIdle(command))],
      marks: commands.map(({ remove }) => remove[0]!.name),
      eligible: nodes.length + kept.length,
      kept: [...kept, ...stuck],
    };
  };
