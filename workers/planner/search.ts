// Spreads strategies over the pool and picks the best. The same input gives the same choice with any number of threads.
import { hashOf } from '../../protocol/hash.ts';
import type { Pool } from '../pool.ts';
import { spendingLimit } from '../rules/saving.ts';
import type { SharedSnapshot, Situation } from '../tasks.ts';
import { ranked, type Outcome, type Strategy, type Tried } from './strategy.ts';

export type Search = { pool: Pool; snapshot: SharedSnapshot; situation: Situation };

const USUAL: Strategy = {
  keep: Infinity,
  doomed: [],
  buys: true,
  gap: 1,
  optimism: 0.5,
  largeFirst: 0.25,
  lookahead: 5,
  thrift: 0.35,
  lastPasses: 'delete',
};

/** Deleting alone. These set the bar that launches have to clear. */
const FRUGAL: Partial<Strategy>[] = [{ buys: false }, { buys: false, keep: 1 }, { buys: false, keep: 0.93 }];
const FIRST_LOOK: Partial<Strategy>[] = [0, 0.3, 0.42, 0.6, 0.8, 0.95].map((keep) => ({ keep }));
const VARIANTS_PER_ROUND = 8;
/**
 * How many rounds of variants there are at most, and after how many forecast moves none starts. A run plans again as it
 * goes, so it gains more from starting soon than from a long search.
 */
const EFFORT = { preview: { rounds: 6, moves: 150_000 }, live: { rounds: 1, moves: 30_000 } };

/** Near `strategy`, in a direction that depends on `seed` alone. */
function variantOf(strategy: Strategy, seed: number): Strategy {
  const nudge = (name: string) => (hashOf(`${seed * seed} ${name} ${seed}`) % 201) / 100 - 1;
  const share = (value: number) => Math.min(1, Math.max(0, value));
  return {
    ...strategy,
    keep: strategy.keep + 0.1 * nudge('keep'),
    gap: strategy.gap * 2 ** nudge('gap'),
    optimism: share(strategy.optimism + 0.3 * nudge('optimism')),
    largeFirst: share(strategy.largeFirst + 0.25 * nudge('largeFirst')),
    lookahead: strategy.lookahead * 2 ** nudge('lookahead'),
    thrift: share(strategy.thrift + 0.4 * nudge('thrift')),
  };
}

const FINALISTS = 3;
/** A plan that evicts no more than this, or saves this much for each eviction, need not wait for the load to be known. */
const URGENT = { mostEvictions: 30, timesLeastSaving: 8 };
/** An end state that has been chosen is given up only for one that is this much better. */
const CLEARLY_BETTER = { share: 0.02, timesLeastSaving: 4 };

async function tryAll({ pool, snapshot, situation }: Search, strategies: Strategy[]): Promise<Tried[]> {
  const shares = Array.from({ length: Math.min(pool.threads, strategies.length) }, (_, lane) =>
    strategies.filter((_, index) => index % pool.threads === lane),
  );
  const outcomes = await Promise.all(
    shares.map((share, lane) => pool.run('tryStrategies', snapshot, situation, { strategies: share }, lane)),
  );
  return strategies.map((strategy, index) => ({
    strategy,
    outcome: outcomes[index % pool.threads]![Math.floor(index / pool.threads)]!,
  }));
}

/** Guarantee 5. What could not go without the launches is what stays in `frugal`, a plan that has none. */
function paysOff({ bought, cost, leastSaving }: Outcome, frugal: Outcome, caution: number): boolean {
  const saving = frugal.cost - cost;
  return (
    bought === 0 || (bought <= spendingLimit(saving + bought) && saving >= caution * leastSaving - frugal.leastSaving)
  );
}

/** Moving many pods for the sake of cheaper types alone is wasted if the load turns out to swing. */
const canWait = ({ bought, evictions, saving, leastSaving }: Outcome) =>
  bought > 0 && evictions > URGENT.mostEvictions && saving < URGENT.timesLeastSaving * leastSaving;

async function bestThatPaysOff(search: Search, tried: readonly Tried[]): Promise<Tried> {
  const { caution = 1, unproven } = search.situation;
  const order = ranked(tried).filter(({ outcome }) => !(unproven && canWait(outcome)));
  const frugal = order.find(({ outcome }) => outcome.bought === 0)!;
  for (const [rank, one] of order.entries()) {
    // To beat the best plan that only deletes is enough, and saves playing this one again without its launches.
    if (paysOff(one.outcome, frugal.outcome, caution)) return one;
    const [twin] = rank < FINALISTS && caution === 1 ? await tryAll(search, [{ ...one.strategy, buys: false }]) : [];
    if (twin && paysOff(one.outcome, twin.outcome, caution)) return one;
  }
  return frugal;
}

/** Looks for the best end state, whatever is marked. */
export async function searchAfresh(search: Search): Promise<Tried> {
  const tried = await tryAll(
    search,
    [...FRUGAL, ...FIRST_LOOK].map((change) => ({ ...USUAL, ...change })),
  );
  const effort = EFFORT[search.situation.mode];
  const moves = () => tried.reduce((sum, { outcome }) => sum + outcome.evictions, 0);
  const costs = () => new Set(tried.map(({ outcome }) => outcome.cost)).size;
  for (let round = 0; round < effort.rounds && moves() < effort.moves; round++) {
    const leader = ranked(tried).find(({ strategy, outcome }) => strategy.buys && outcome.evictions > 0)?.strategy;
    if (!leader) break;
    const known = costs();
    tried.push(
      ...(await tryAll(
        search,
        Array.from({ length: VARIANTS_PER_ROUND }, (_, index) => variantOf(leader, tried.length + index)),
      )),
    );
    // A small cluster has few end states, and they are soon all known.
    if (costs() === known) break;
  }
  const finalists = ranked(tried)
    .slice(0, moves() < effort.moves ? FINALISTS : 1)
    .map(({ strategy }) => strategy);
  if (moves() < effort.moves) finalists.push(USUAL);
  tried.push(
    ...(await tryAll(
      search,
      finalists.map((strategy) => ({ ...strategy, buys: true, lastPasses: 'replace' })),
    )),
  );
  return bestThatPaysOff(search, tried);
}

/**
 * Ways on to an end state without these nodes, whose launches were weighed when `chosen` was. The last launches nothing
 * to consolidate, and so is always sound.
 */
export function waysOnward(doomed: string[], chosen = USUAL): Strategy[] {
  // Trying the survivors too would let the end state creep, a node at a time, onto nodes that have just been filled.
  const same: Strategy = { ...chosen, keep: Infinity, doomed, lastPasses: doomed.length > 0 ? 'nothing' : 'delete' };
  const frugal = { ...same, buys: false };
  if (doomed.length === 0) return [frugal];
  return [same, { ...same, gap: same.gap / 2, thrift: 1 }, { ...same, gap: 2 * same.gap, thrift: 0 }, frugal];
}

export function isClearlyBetter(a: Outcome, b: Outcome): boolean {
  const saving = b.cost - a.cost;
  if (a.missed !== b.missed) return a.missed < b.missed;
  return (
    saving > CLEARLY_BETTER.share * b.cost && saving > CLEARLY_BETTER.timesLeastSaving * (a.leastSaving - b.leastSaving)
  );
}
