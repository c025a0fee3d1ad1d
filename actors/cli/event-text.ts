// Decisions and their progress as lines of text, for `ebb events` and `ebb top`.
import type { Decision, Progress } from '../../protocol/events.ts';
import type { Happening } from '../../protocol/subjects.ts';
import { listOf, plural } from '../files/words.ts';
import { bold, cyan, dim, green, yellow, type Line } from './report/screen.ts';
import { aMonth, perMonth } from './report/words.ts';

const TINTS = { waiting: dim, draining: cyan, deleting: cyan, removed: green, kept: yellow };
const VERB_WIDTH = 10;

/** Such as `2027-01-02 17:42:01`, in this machine's zone. */
export function localTime(time: string | number): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}

/** What happened, less the time and the cluster. It names at most `most` nodes. */
export const eventWords = ({ kind, event }: Happening, most = Infinity): Line =>
  kind === 'decision' ? decisionWords(event, most) : progressWords(event);

function decisionWords(decision: Decision, most: number): Line {
  const { dryRun, reason, nodes, launches, moves, saving, unplaced } = decision;
  const types = launches.map(({ instanceType }) => instanceType ?? 'a new node');
  const parts = [
    `remove ${listOf(nodes, most)} (${reason})`,
    types.length > 0 && `launch ${listOf(types, most)}`,
    moves > 0 && `evict ${plural(moves, 'pod')}`,
    unplaced?.length && `${plural(unplaced.length, 'pod')} will have nowhere to go`,
    saving && `${saving > 0 ? 'save' : 'spend another'} ${aMonth(perMonth(saving), decision)}`,
  ];
  return [bold((dryRun ? 'would' : 'decided').padEnd(VERB_WIDTH)), parts.filter(Boolean).join('; ')];
}

function progressWords({ node, phase = 'waiting', outcome, message }: Progress): Line {
  const verb = outcome ?? phase;
  const more = message.replace(new RegExp(`^${verb} ?`), '');
  return [TINTS[verb](verb.padEnd(VERB_WIDTH)), node, dim(more && (more === message ? `: ${more}` : ` ${more}`))];
}
