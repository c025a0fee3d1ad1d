// What is read off a rollout: its outcome for the search, a plan for people, or a proposal for the executor.
import type { Blocker, Command, Kept } from '../../protocol/command.ts';
import { compareText } from '../../protocol/selectors.ts';
import { unusedReplacements } from '../rules/machines.ts';
import { mustGo } from '../rules/reasons.ts';
import type { Plan, Way } from '../tasks.ts';
import { forecaster, isEviction } from '../world/drain.ts';
import { isWaiting } from '../world/in-flight.ts';
import { keptAs } from '../world/standing.ts';
import type { Host } from '../world/world.ts';
import { commandsOf, groupSteps } from './commands.ts';
import type { Problem } from './problem.ts';
import { priceOfAll, whyNotRemoved } from './removal.ts';
import { WAVES_MARKED, type Rollout } from './rollout.ts';
import type { Outcome, Strategy } from './strategy.ts';

/** Replacements are proposed this many budgets ahead, so that they have booted when their turn comes. */
const BUDGETS_AHEAD = 3;
/** Replacements that wait to consolidate may cost this share of the cluster, though one command can always go. */
const MOST_SHARE_AHEAD = 0.3;

const sum = <Item>(items: readonly Item[], of: (item: Item) => number) =>
  items.reduce((total, item) => total + of(item), 0);

export function outcomeOf({ world, worth }: Problem, rollout: Rollout): Outcome {
  const { steps } = rollout;
  const evictions = sum(steps, ({ landed }) => landed.filter(({ pod }) => isEviction(pod)).length);
  return {
    cost: sum(world.hosts, (host) => (host.sim.present ? worth.hostPrice(host) : 0)),
    saving: sum(steps, ({ host, bought }) => worth.hostPrice(host) - priceOfAll(bought)),
    toll: worth.toll(evictions),
    evictions,
    leastSaving: worth.leastSaving(evictions),
    launches: sum(steps, ({ bought }) => bought.length),
    bought: sum(steps, ({ bought, reason }) => (mustGo(reason) ? 0 : priceOfAll(bought))),
    missed: rollout.remaining().filter(({ reason }) => mustGo(reason)).length,
    sound: groupSteps(steps) !== undefined,
  };
}

function keptOf({ world, held }: Problem, rollout: Rollout): Kept[] {
  const noPlace: Blocker = { code: 'budget', message: "its pool's budget is held by nodes that are not Ready" };
  return [
    ...[...held].map(([host, blocker]) => keptAs(host, blocker)),
    ...rollout
      .remaining()
      .map((candidate) => keptAs(candidate.host, whyNotRemoved(rollout.shop, candidate, forecaster(world)) ?? noPlace)),
  ];
}

export function planOf(
  problem: Problem,
  rollout: Rollout,
  mostWaves: number,
  lowerBound: number,
): Omit<Plan, 'windows' | 'misplaced'> {
  const { world, hosts, leaving } = problem;
  const waves: Command[][] = [];
  for (const group of groupSteps(rollout.steps)!) {
    for (const [wave, command] of commandsOf(group, rollout.shop.purchases, (step) => step.wave))
      if (wave < mostWaves) (waves[wave] ??= []).push(command);
  }
  const [shown, beyond] = [
    rollout.steps.filter(({ wave }) => wave < mostWaves),
    rollout.steps.filter(({ wave }) => wave >= mostWaves),
  ];
  const today = [...hosts, ...leaving].filter(({ machine }) => machine?.node);
  const priceOf = (some: readonly Host[]) => sum(some, ({ price }) => price ?? 0);
  const known = (cost: number) => (today.some(({ price }) => price !== null) ? cost : null);
  const after = priceOf(hosts) + sum(shown, ({ host, bought }) => priceOfAll(bought) - (host.price ?? 0));
  // To leave such a launch out, like the nodes of unknown price, would show what it replaces as a saving.
  const isUnpricedLaunch = ({ machine, price }: Host) => !machine && price === null;
  const afterIsUnknown = shown.some(
    ({ host, landed }) => host.price !== null && landed.some(({ node }) => isUnpricedLaunch(world.hostOf(node))),
  );
  // The bound has room for every pod, so only a plan that leaves some waiting can beat it.
  const least = shown.some(({ unplaced }) => unplaced.length > 0) ? Math.min(after, lowerBound) : lowerBound;
  const kept = [
    ...keptOf(problem, rollout),
    ...beyond.map(({ host, wave }) => keptAs(host, { code: 'budget', message: `its turn comes in wave ${wave + 1}` })),
  ];
  return {
    cost: { before: known(priceOf(today)), after: afterIsUnknown ? null : known(after), lowerBound: known(least) },
    unpriced: today.filter(({ price }) => price === null).length,
    estimated: world.prices.estimated,
    waves,
    kept: kept.sort((a, b) => compareText(a.node, b.node)),
  };
}

export function proposalOf(problem: Problem, rollout: Rollout, { doomed }: Strategy): Way {
  const { world, leaving, held, standing } = problem;
  const places = world.places();
  const ahead = new Map<string | undefined, number>();
  const count = ({ pool }: Host) => ahead.set(pool?.name, (ahead.get(pool?.name) ?? 0) + 1);
  leaving.filter(isWaiting).forEach(count);
  const unused = new Set(unusedReplacements(world.machines));
  let spentAhead = sum(problem.hosts, ({ machine, price }) => (!machine || unused.has(machine) ? (price ?? 0) : 0));
  const mostAhead = MOST_SHARE_AHEAD * sum([...problem.hosts, ...leaving], ({ price }) => price ?? 0);
  const commands: Command[] = [];
  for (const group of groupSteps(rollout.steps)!) {
    const {
      host: { pool },
      reason,
    } = group[0]!;
    if ((ahead.get(pool?.name) ?? 0) >= BUDGETS_AHEAD * places.allowed(pool?.name, reason)) continue;
    const price = mustGo(reason) ? 0 : sum(group, ({ bought }) => priceOfAll(bought));
    // The commands after it count on its room, so they wait too.
    if (price > 0 && spentAhead > 0 && spentAhead + price > mostAhead) break;
    spentAhead += price;
    commands.push(...commandsOf(group, rollout.shop.purchases).values());
    for (const { host } of group) count(host);
  }
  // A node that was given back for want of room stays out of the end state, and gets a launch once its backoff is over.
  const givenBack = doomed
    .flatMap((name) => world.named(name) ?? [])
    .filter((host) => !host.machine?.record && held.get(host)?.code === 'backoff');
  const isUnderutilized = (host: Host) => standing.reasons(host)[0] === 'underutilized';
  return {
    commands,
    doomed: [...leaving, ...givenBack, ...rollout.steps.map(({ host }) => host)].map(({ sim }) => sim.name),
    marks: rollout.steps.filter(({ wave }) => wave < WAVES_MARKED).map(({ host }) => host.sim.name),
    eligible: rollout.steps.filter(({ reason }) => reason === 'underutilized').length,
    kept: [...held]
      .filter(([host, { code }]) => code !== 'in-progress' && code !== 'deleting' && isUnderutilized(host))
      .map(([host, blocker]) => keptAs(host, blocker)),
  };
}
