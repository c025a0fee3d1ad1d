import type { Blocker } from '../../protocol/command.ts';
import { deadlineOf } from '../rules/machines.ts';
import type { Chooser } from '../simulator/hints.ts';
import type { Tasks } from '../tasks.ts';
import { drain, forecaster, whyStuck } from '../world/drain.ts';
import { isDraining, oldestFirst, openReplacements, placeUnbound } from '../world/in-flight.ts';
import type { Host, World } from '../world/world.ts';

export const goesRegardless = ({ situation }: World, { machine }: Host) =>
  machine?.record?.reason === 'expired' && deadlineOf(machine) <= situation.now;

/** For a node whose pods do not fit now: what is in the way even once every replacement is up, if anything. */
export function lastingBlocker(world: World, { sim }: Host): Blocker | undefined {
  return world.cluster.tentatively(() => {
    openReplacements(world);
    const [stuck] = drain(world, sim, forecaster(world)).failed;
    return stuck && whyStuck(world, stuck);
  });
}

export function start(
  world: World,
  { nodes, places }: Tasks['start']['input'],
  hinted: Chooser,
): Tasks['start']['output'] {
  placeUnbound(world);
  for (const { sim } of oldestFirst(world.hosts.filter(isDraining)))
    drain(world, sim, hinted, { stopAtFirstFailure: false });
  let left = places;
  const answerFor = (name: string): Tasks['start']['output'][number] => {
    const host = world.named(name);
    if (!host?.machine) return { stuck: { code: 'deleting', message: 'it is gone' } };
    const before = world.cluster.checkpoint();
    openReplacements(
      world,
      ({ launchedFor, machine }) => launchedFor === host.machine!.record?.id && machine?.initialized === true,
    );
    const regardless = goesRegardless(world, host);
    if (
      drain(world, host.sim, forecaster(world), { stopAtFirstFailure: !regardless }).failed.length === 0 ||
      regardless
    )
      return 'start';
    world.cluster.rollback(before);
    const stuck = lastingBlocker(world, host);
    return stuck ? { stuck } : 'wait';
  };
  const answers: Tasks['start']['output'] = [];
  for (const name of nodes) {
    if (left <= 0) break;
    answers.push(answerFor(name));
    if (answers.at(-1) === 'start') left--;
  }
  return answers;
}
