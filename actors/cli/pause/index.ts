// `ebb pause` and `ebb resume`. Each cluster gets a line, and any that was not reached fails the command.
import { BadInput, Failure } from '../../../protocol/errors.ts';
import { GROUP_PREFIX } from '../../../protocol/names.ts';
import { describePause, MOST_PAUSE_MESSAGE } from '../../../protocol/pause.ts';
import { compareText } from '../../../protocol/selectors.ts';
import { listOf, plural } from '../../files/words.ts';
import type { PauseFlags } from '../flags.ts';
import { printable, say } from '../terminal.ts';
import type { Outcome, Request } from './request.ts';

export async function pauseOrResume(action: Request['action'], pool: string | undefined, flags: PauseFlags) {
  const request = { action, pool, message: flags.message };
  if (pool === '') throw new BadInput('The name of the pool is empty. Leave it out to mean the whole cluster.');
  if ((request.message?.length ?? 0) > MOST_PAUSE_MESSAGE)
    throw new BadInput(`The message is too long. Keep it within ${MOST_PAUSE_MESSAGE} characters.`);

  const outcomes = flags.fleet
    ? await (await import('./fleet.ts')).throughNats(request, flags)
    : await (await import('./direct.ts')).directly(request, flags);
  if (outcomes.length === 0) {
    const fix = flags.fleet
      ? 'Check --nats, or leave out --fleet to go to a cluster directly'
      : 'Check the kubeconfigs';
    throw new Failure(`No cluster was found, so nothing was ${action}d. ${fix}.`);
  }
  if (outcomes.every(({ outcome }) => outcome === 'no-such-pool')) {
    const isGroup = pool!.startsWith(GROUP_PREFIX) && !flags.fleet;
    const fix = isGroup ? 'Pass the file that names it with --config' : '`ebb status` and `ebb doctor` list the pools';
    throw new BadInput(`There is no pool "${pool}" in ${listOf(outcomes.map(({ cluster }) => cluster))}. ${fix}.`);
  }
  outcomes.sort((a, b) => compareText(a.cluster, b.cluster));
  for (const outcome of outcomes) say(linesOf(outcome, request).map(printable).join('\n'));
  if (flags.fleet && !flags.context)
    say(`That is ${plural(outcomes.length, 'cluster')}. One that is not listed was not heard of, and is as it was.`);

  const missed = outcomes.filter(isMissed).map(({ cluster }) => cluster);
  if (missed.length > 0) {
    const or = flags.fleet ? `, or use a cluster's own credentials: ebb ${action} --context NAME` : '';
    throw new Failure(`Not ${action}d: ${listOf(missed, 20)}. Nothing is queued, so run this again${or}.`);
  }
}

/** A dry run also serves a cluster while the replica that acts there is away, and that one will find no pause. */
const isMissed = ({ outcome }: Outcome) => outcome === 'failed' || outcome === 'dry-run';

function linesOf({ cluster, outcome, message, active, lifted }: Outcome, { action, pool }: Request): string[] {
  if (outcome === 'failed') return [`${cluster}: NOT ${action}d: ${message}`];
  if (outcome === 'no-such-pool') return [`${cluster}: has no pool ${pool}`];
  if (outcome === 'dry-run') return [`${cluster}: NOT ${action}d: only a dry run answered, and it stores nothing`];
  const what = !lifted ? 'paused' : lifted.length > 0 ? 'resumed' : 'nothing to resume';
  const still = lifted ? 'still, ' : '';
  return [`${cluster}: ${what}`, ...new Set(active.map((pause) => `  ${still}${describePause(pause)}`))];
}
