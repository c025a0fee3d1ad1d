// What a seed stands for: a cluster, a storm of faults or an ambush, and the calm after it.
import { setImmediate } from 'node:timers/promises';
import { AMBUSHES } from './ambushes.ts';
import { finish } from './checks/finished.ts';
import { FAULTS } from './faults.ts';
import { MEDDLING } from './meddling.ts';
import { underPolicy } from './policies.ts';
import { scenarioOf } from './scenario.ts';
import { diceOfSeed, Simulation } from './simulation.ts';
import { simulate } from './support.ts';

const STORM_MS = 30_000;

/**
 * Most blows fall just before or after one of the executor's calls lands, since that is where the races are. Each seed
 * has only a few kinds of them, so that no kind is always drowned out by the rest.
 */
function brew(simulation) {
  const { dice, clock, fleet, note } = simulation;
  const faults = dice.some(Object.values(FAULTS), 4).map((fault) => () => note(`! ${fault(simulation)}`));
  const meddling = dice.maybe(0.6, () => dice.some(Object.values(MEDDLING), 3)) ?? [];
  const blows = [...faults, ...meddling.map((meddle) => () => meddle(simulation))];
  const strike = () => dice.pick(...blows)();
  dice.times(1, 3, () => clock.after(dice.between(0, dice.pick(500, STORM_MS)), strike));

  let left = dice.between(2, 10);
  const eagerness = dice.pick(0.05, 0.15, 0.4);
  const spy = ({ process, verb, target }) => {
    if (process.role !== 'executor' || target.plural === 'leases') return;
    const isWrite = verb !== 'get' && verb !== 'list';
    if (dice.chance(isWrite ? eagerness : eagerness / 8) && left-- > 0) clock.after(dice.between(0, 20), strike);
  };
  fleet.api.spies.add(spy);
  clock.after(STORM_MS, () => fleet.api.spies.delete(spy));
}

function storm(seed) {
  const plain = scenarioOf(diceOfSeed(seed));
  const scenario = (seed % 5 === 0 && underPolicy(plain, diceOfSeed(-seed))) || plain;
  const simulation = new Simulation(scenario).start();
  scenario.begin?.(simulation);
  if (simulation.dice.chance(0.3)) simulation.fleet.start('executor', 'standby');
  brew(simulation);
  return { simulation, play: () => simulation.run(STORM_MS) };
}

function ambush([story, { play, ...options }]) {
  const simulation = simulate(options.objects, options);
  simulation.note(story);
  return { simulation, play: async () => play?.(simulation) };
}

/** `violation` is the first guarantee that was broken, if any. */
export async function runSeed(seed: number) {
  const scripted = Object.entries(AMBUSHES)[seed - 1];
  const { simulation, play } = scripted ? ambush(scripted) : storm(seed);
  const violation = await play()
    .then(() => finish(simulation))
    .catch((error) => error.message);
  // Until the event loop turns, nothing that a WeakRef has held is freed.
  await setImmediate();
  return { simulation, violation };
}
