// Expiration, drift and emptiness differ only in the reason that they look for.
import type { Command, Reason } from '../../protocol/command.ts';
import { replace } from '../../workers/questions.ts';
import type { Select } from './selector.ts';

const isIdle = ({ launch, moves, unplaced }: Command) => launch.length + moves.length + unplaced.length === 0;

export const selectDue =
  (reason: Reason): Select =>
  async ({ pool, snapshot, situation }) => {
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
