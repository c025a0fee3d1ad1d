// Spreads strategies over the pool and picks the best. The same input gives the same choice with any number of threads.
import type { Pool } from '../pool.ts';
import type { SharedSnapshot, Situation } from '../tasks.ts';
import type { Outcome, Strategy } from './strategy.ts';

export type Search = { pool: Pool; snapshot: SharedSnapshot; situation: Situation };
export type Tried = { strategy: Strategy; outcome: Outcome };

const USUAL: Strategy = {
  keep: Infinity,
  sticky: false,
  buys: true,
  gap: 1,
  optimism: 0.5,
  largeFirst: 0.5,
  choices: 1,
  thorough: false,
};

/** Deleting alone. These set the bar that launches have to clear. */
const FRUGAL: Partial<Strategy>[] = [{ buys: false }, { buys: false, keep: 1 }];
const FIRST_LOOK: Partial<Strategy>[] = [0, 0.3, 0.45, 0.6, 0.8, 0.95].map((keep) => ({ keep }));
const variantsOf = ({ keep }: Strategy): Partial<Strategy>[] => [
  { keep: keep - 0.07 },
  { keep: keep + 0.07 },
  { gap: 0.5 },
  { gap: 2 },
  { optimism: 0.2 },
  { optimism: 0.8 },
  { largeFirst: 0.2 },
  { largeFirst: 0.8 },
];
const FINALISTS = 3;
/** The end state that the marks describe is given up only for one that is this much better. */
const CLEARLY_BETTER = 0.02;

const burden = ({ cost, toll }: Outcome) => cost + toll;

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

/** Guarantee 5: the nodes that could not go without launches are those that the best plan without any leaves. */
function ranked(tried: readonly Tried[]): Tried[] {
  const missed = Math.min(...tried.map(({ outcome }) => (outcome.sound ? outcome.missed : Infinity)));
  const complete = tried.filter(({ outcome }) => outcome.sound && outcome.missed === missed);
  const frugal = Math.min(...complete.map(({ outcome }) => (outcome.bought === 0 ? outcome.cost : Infinity)));
  return complete
    .filter(({ outcome: { bought, cost } }) => bought === 0 || 10 * bought <= 9 * (frugal - cost + bought))
    .sort((a, b) => burden(a.outcome) - burden(b.outcome) || a.outcome.launches - b.outcome.launches);
}

/** Looks for the best end state, whatever is marked. */
export async function searchAfresh(search: Search): Promise<Tried> {
  const tried = await tryAll(
    search,
    [...FRUGAL, ...FIRST_LOOK].map((change) => ({ ...USUAL, ...change })),
  );
  const leader = ranked(tried).find(({ strategy }) => strategy.buys)?.strategy;
  if (leader)
    tried.push(
      ...(await tryAll(
        search,
        variantsOf(leader).map((change) => ({ ...leader, ...change })),
      )),
    );
  const finalists = [
    USUAL,
    ...ranked(tried)
      .slice(0, FINALISTS)
      .map(({ strategy }) => strategy),
  ];
  tried.push(
    ...(await tryAll(
      search,
      finalists.map((strategy) => ({ ...strategy, buys: true, thorough: true })),
    )),
  );
  return ranked(tried)[0]!;
}

/** Looks for the best way on to the end state that the marks describe. */
export async function searchOnward(search: Search): Promise<Tried> {
  const changes: Partial<Strategy>[] = [
    { buys: false },
    {},
    { gap: 0.5, largeFirst: 0.2 },
    { gap: 2, largeFirst: 0.8 },
  ];
  return ranked(
    await tryAll(
      search,
      changes.map((change) => ({ ...USUAL, sticky: true, ...change })),
    ),
  )[0]!;
}

export const isClearlyBetter = (a: Outcome, b: Outcome) =>
  a.missed < b.missed || (a.missed === b.missed && burden(a) < burden(b) * (1 - CLEARLY_BETTER));
