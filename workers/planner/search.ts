// Spreads strategies over the pool and picks the best. The same input gives the same choice with any number of threads.
import type { Pool } from '../pool.ts';
import { spendingLimit } from '../rules/saving.ts';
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
  lookahead: 2.5,
  thorough: false,
};

/** Deleting alone. These set the bar that launches have to clear. */
const FRUGAL: Partial<Strategy>[] = [{ buys: false }, { buys: false, keep: 1 }];
const FIRST_LOOK: Partial<Strategy>[] = [0.1, 0.3, 0.42, 0.6, 0.8, 0.95].map((keep) => ({ keep }));
const variantsOf = ({ keep }: Strategy): Partial<Strategy>[] => [
  { keep: keep - 0.07 },
  { keep: keep + 0.07 },
  { gap: 0.5 },
  { gap: 2 },
  { optimism: 0.2 },
  { optimism: 0.8 },
  { lookahead: 1.2 },
  { lookahead: 5, largeFirst: 0.3 },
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

const ranked = (tried: readonly Tried[]) =>
  tried
    .filter(({ outcome }) => outcome.sound)
    .sort(({ outcome: a }, { outcome: b }) => a.missed - b.missed || burden(a) - burden(b) || a.launches - b.launches);

/** Guarantee 5. What could not go without the launches is what stays in `frugal`, a plan that has none. */
const paysOff = ({ bought, cost }: Outcome, frugal: Outcome) =>
  bought === 0 || bought <= spendingLimit(frugal.cost - cost + bought);

async function bestThatPaysOff(search: Search, tried: readonly Tried[]): Promise<Tried> {
  const order = ranked(tried);
  const frugal = order.find(({ outcome }) => outcome.bought === 0)!;
  for (const [rank, one] of order.entries()) {
    // To beat the best plan that only deletes is enough, and saves playing this one again without its launches.
    if (paysOff(one.outcome, frugal.outcome)) return one;
    const [twin] = rank < FINALISTS ? await tryAll(search, [{ ...one.strategy, buys: false }]) : [];
    if (twin && paysOff(one.outcome, twin.outcome)) return one;
  }
  return frugal;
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
  return bestThatPaysOff(search, tried);
}

/** Looks for the best way on to the end state that the marks describe. */
export async function searchOnward(search: Search): Promise<Tried> {
  const changes: Partial<Strategy>[] = [{ buys: false }, {}, { gap: 0.5, lookahead: 1.2 }, { gap: 2, lookahead: 5 }];
  return bestThatPaysOff(
    search,
    await tryAll(
      search,
      changes.map((change) => ({ ...USUAL, sticky: true, ...change })),
    ),
  );
}

export const isClearlyBetter = (a: Outcome, b: Outcome) =>
  a.missed < b.missed || (a.missed === b.missed && burden(a) < burden(b) * (1 - CLEARLY_BETTER));
