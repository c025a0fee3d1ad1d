// Turns a rollout's steps, one node each, into commands.
import type { Command, Launch } from '../../protocol/command.ts';
import { mustGo } from '../rules/reasons.ts';
import { mostToSpend } from '../rules/saving.ts';
import { movesOf } from '../world/drain.ts';
import type { Purchase, Purchases } from '../world/purchases.ts';
import { priceOfAll } from './removal.ts';
import type { Step } from './rollout.ts';

const slackOf = (steps: readonly Step[]) =>
  mustGo(steps[0]!.reason)
    ? Infinity
    : mostToSpend(steps.map(({ host }) => host)) - priceOfAll(steps.flatMap(({ bought }) => bought));

const launches = (steps: readonly Step[]) => steps.some(({ bought }) => bought.length > 0);
const movesNothing = (steps: readonly Step[]) =>
  !launches(steps) && steps.every(({ landed, unplaced }) => landed.length + unplaced.length === 0);

/**
 * A launch belongs with the nodes that fill it: all up to the next launch, and more if they do not pay for it yet.
 * Any other node is a command of its own, but empty ones go together. `undefined` if some launch is never paid for.
 */
export function groupSteps(steps: readonly Step[]): Step[][] | undefined {
  const groups: Step[][] = [];
  const lastLaunch = steps.findLastIndex(({ bought }) => bought.length > 0);
  steps.forEach((step, index) => {
    const open = groups.at(-1);
    const joins =
      open?.[0]!.reason === step.reason &&
      (launches(open)
        ? slackOf(open) < 0 || (step.bought.length === 0 && index < lastLaunch)
        : movesNothing([open[0]!, step]) && open[0]!.wave === step.wave);
    if (joins) open.push(step);
    else groups.push([step]);
  });
  for (let at = groups.length - 1; at >= 0; at--) {
    if (slackOf(groups[at]!) >= 0) continue;
    if (groups[at - 1]?.[0]!.reason !== groups[at]![0]!.reason) return undefined;
    groups[at - 1]!.push(...groups.splice(at, 1)[0]!);
  }
  return groups;
}

/** What the group's saving leaves over is shared out as room for dearer alternatives. */
function launchesOf(group: readonly Step[], purchases: Purchases): Map<Purchase, Launch> {
  let slack = slackOf(group);
  return new Map(
    group
      .flatMap(({ bought }) => bought)
      .map((purchase) => {
        const { worstPrice, ...launch } = purchases.launchOf(purchase, slack);
        if (slack < Infinity) slack -= worstPrice - launch.price!;
        return [purchase, launch];
      }),
  );
}

/** The group as one command, or as one for each run of steps that `partOf` gives the same answer for. */
export function commandsOf(
  group: readonly Step[],
  purchases: Purchases,
  partOf: (step: Step) => number = () => 0,
): Map<number, Command> {
  const [launchOf, parts] = [launchesOf(group, purchases), new Map<number, Command>()];
  for (const step of group) {
    const { host, reason, bought, landed, unplaced } = step;
    const command = parts.get(partOf(step)) ?? { reason, remove: [], launch: [], moves: [], unplaced: [] };
    parts.set(partOf(step), command);
    command.remove.push({ name: host.sim.name, uid: host.machine!.node!.uid });
    command.launch.push(...bought.map((purchase) => launchOf.get(purchase)!));
    command.moves.push(...movesOf(landed));
    command.unplaced.push(...unplaced);
  }
  return parts;
}
