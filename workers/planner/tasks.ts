// The planner's three tasks: try strategies, then read a plan or a proposal off the best.
import { misplaced } from '../checks/misplaced.ts';
import { nextWindows } from '../rules/controls/windows.ts';
import { mustGo } from '../rules/reasons.ts';
import type { Tasks } from '../tasks.ts';
import { controlsOf } from '../world/controls.ts';
import type { World } from '../world/world.ts';
import { lowerBound } from './lower-bound.ts';
import { Problem } from './problem.ts';
import { outcomeOf, planOf, proposalOf } from './results.ts';
import { Rollout } from './rollout.ts';
import { ranked, type Outcome, type Strategy } from './strategy.ts';
import { chooseDoomed } from './survivors.ts';

export function tryStrategies(
  world: World,
  { strategies }: Tasks['tryStrategies']['input'],
): Tasks['tryStrategies']['output'] {
  const problem = new Problem(world);
  const known = new Map<string, Outcome>();
  return strategies.map((strategy) => {
    // Where every node is drifted, or none can go, strategies that differ in what they would keep play out alike.
    const doomed = chooseDoomed(problem, strategy);
    const buys = strategy.buys && doomed.some(({ reason }) => !mustGo(reason));
    const key = JSON.stringify({ ...strategy, buys, keep: doomed.map(({ host }) => host.sim.id) });
    if (!known.has(key))
      known.set(
        key,
        world.cluster.tentatively(() => outcomeOf(problem, new Rollout(problem, strategy, doomed))),
      );
    return known.get(key)!;
  });
}

export function plan(world: World, { strategy, waves = Infinity }: Tasks['plan']['input']): Tasks['plan']['output'] {
  const beside = {
    windows: nextWindows(controlsOf(world).scene),
    misplaced: world.cluster.tentatively(() => misplaced(world, {})),
  };
  const problem = new Problem(world);
  const bound = lowerBound(world, problem.hosts, (host) => host.machine !== undefined && !problem.held.has(host));
  return { ...planOf(problem, new Rollout(problem, strategy), waves, bound), ...beside };
}

/** Once a sound strategy is known and this many moves have been forecast, no other is tried. */
const MOST_MOVES = 1000;

export function propose(world: World, { strategies }: Tasks['propose']['input']): Tasks['propose']['output'] {
  const problem = new Problem(world);
  const sound: Tasks['propose']['output'][] = [];
  let moves = 0;
  const play = (strategy: Strategy) =>
    world.cluster.tentatively(() => {
      const rollout = new Rollout(problem, strategy);
      const outcome = outcomeOf(problem, rollout);
      moves += outcome.evictions;
      if (outcome.sound) sound.push({ strategy, outcome, ...proposalOf(problem, rollout, strategy) });
    });
  for (const strategy of strategies) if (sound.length === 0 || moves < MOST_MOVES) play(strategy);
  // With no launch to pay for, any strategy is sound.
  if (sound.length === 0) play({ ...strategies[0]!, buys: false, lastPasses: 'delete' });
  return ranked(sound)[0]!;
}
