// Plays one strategy out to the end, wave by wave, with the scheduler's forecast deciding where every pod lands.
import type { Places } from '../rules/budgets.ts';
import { mustGo } from '../rules/reasons.ts';
import { isReplaceable, mostToSpend } from '../rules/saving.ts';
import type { SimNode } from '../simulator/model.ts';
import { forecaster, isEviction, needsRoom } from '../world/drain.ts';
import type { Host } from '../world/world.ts';
import { Backlog } from './backlog.ts';
import { lineup } from './lineup.ts';
import type { Candidate, Problem } from './problem.ts';
import { priceOfAll, remove, type Removal, type Terms } from './removal.ts';
import type { Shop } from './shopping.ts';
import type { Strategy } from './strategy.ts';
import { chooseDoomed, emptiestFirst, inTurn } from './survivors.ts';
import { demandOf } from './vectors.ts';

export type Step = Candidate & Removal & { wave: number };

/** A wave takes about half a minute, and nodes are marked about a quarter of an hour ahead. */
export const WAVES_MARKED = 30;
const WAVES_TO_BOOT = 3;
const MOST_SINGLE_PASSES = 3;

type Hooks = {
  beforeWave?: (queue: readonly Candidate[]) => void;
  beforeTurn?: (queue: Candidate[], at: number) => void;
};

export class Rollout {
  readonly steps: Step[] = [];
  readonly shop: Shop;
  readonly #problem: Problem;
  readonly #strategy: Strategy;
  readonly #places: Places;
  readonly #backlog: Backlog;
  #wave = 0;

  constructor(problem: Problem, strategy: Strategy, doomed = chooseDoomed(problem, strategy)) {
    const { purchases, places } = problem.open();
    [this.#problem, this.#strategy, this.#places] = [problem, strategy, places];
    this.shop = { world: problem.world, worth: problem.worth, purchases };
    this.#backlog = new Backlog(problem, strategy);
    this.#removeDoomed(doomed);
    const passes = strategy.lastPasses === 'nothing' ? 0 : MOST_SINGLE_PASSES;
    for (let pass = 0, steps = -1; pass < passes && steps < this.steps.length; pass++) {
      steps = this.steps.length;
      this.#inWaves(inTurn(problem, this.remaining(), strategy), (candidate) => this.#removeAlone(candidate));
    }
  }

  remaining(): Candidate[] {
    return this.#problem.candidates.filter(({ host }) => host.sim.present);
  }

  #removeDoomed(doomed: Candidate[]): void {
    const { cluster } = this.#problem.world;
    const [open, counted] = [new Set(cluster.open), new Set<Host>()];
    const countIn = ({ host, reason }: Candidate, sign: 1 | -1) => {
      if (counted.has(host) && isReplaceable(host) && (mustGo(reason) || this.#strategy.buys))
        this.#backlog.count(host, sign);
    };
    const markAhead = (queue: readonly Candidate[]) => {
      const ahead = new Map<string | undefined, number>();
      for (const { host, reason } of queue) {
        const pool = host.pool?.name;
        ahead.set(pool, (ahead.get(pool) ?? 0) + 1);
        if (counted.has(host) || ahead.get(pool)! > WAVES_MARKED * this.#places.allowed(pool, reason)) continue;
        cluster.close(host.sim);
        counted.add(host);
        countIn({ host, reason }, 1);
      }
    };
    const { order, pick } = lineup(this.#problem, doomed, this.#strategy);
    const hooks = { beforeWave: markAhead, beforeTurn: pick };
    const attempt = (candidate: Candidate) => {
      const { host } = candidate;
      countIn(candidate, -1);
      const removal = remove(this.shop, candidate, forecaster(this.#problem.world), this.#termsAhead(candidate));
      if (!removal && open.has(host.sim)) cluster.reopen(host.sim);
      return removal;
    };
    let misses = 0;
    const whileBooting = (candidate: Candidate) => {
      if (this.#wave >= WAVES_TO_BOOT || misses > doomed.length / 2) return undefined;
      countIn(candidate, -1);
      const removal = remove(this.shop, candidate, forecaster(this.#problem.world), {});
      if (!removal) countIn(candidate, 1);
      if (!removal) misses++;
      return removal;
    };
    // The first replacements take a while to boot, and until then the budget is best spent on nodes that need none.
    const noneInFlight = this.#problem.leaving.length === 0;
    if (noneInFlight && this.#strategy.buys && !doomed.some(({ reason }) => mustGo(reason)))
      this.#inWaves(emptiestFirst(this.#problem, doomed), whileBooting, hooks);
    const unreached = this.#inWaves(
      order.filter(({ host }) => host.sim.present),
      attempt,
      hooks,
    );
    for (const { host } of unreached) {
      if (open.has(host.sim)) cluster.reopen(host.sim);
    }
  }

  /** A launch may cost more than the node at hand, if it holds pods more cheaply than that node does. */
  #termsAhead({ host, reason }: Candidate): Terms {
    const { worth, standing, world } = this.#problem;
    const later = this.#backlog.later();
    if (mustGo(reason)) return { buying: { later, affordable: () => true }, overdue: standing.isOverdue(host, reason) };
    if (!this.#strategy.buys || host.price === null || !isReplaceable(host) || reason === 'empty') return {};
    const limit = mostToSpend([host]);
    const load = worth.of(demandOf(host.sim.pods.filter(needsRoom), world.cluster.classes.columns.length));
    return {
      buying: {
        later,
        affordable: (price, holds, others) => others + price <= limit || price <= Math.round((limit * holds) / load),
      },
    };
  }

  #removeAlone({ host, reason }: Candidate): Removal | undefined {
    const { world, worth } = this.#problem;
    const replaces = this.#strategy.lastPasses === 'replace' && isReplaceable(host) && reason !== 'empty';
    const limit = mustGo(reason) ? Infinity : replaces ? mostToSpend([host]) : 0;
    const start = world.cluster.checkpoint();
    const buying: Terms['buying'] = {
      affordable: (price, _, others) => others + price <= limit,
    };
    const removal = remove(this.shop, { host, reason }, forecaster(world), limit > 0 ? { buying } : {});
    if (!removal || mustGo(reason) || removal.bought.length === 0) return removal;
    const least = worth.leastSaving(removal.landed.filter(({ pod }) => isEviction(pod)).length);
    if (host.price! - priceOfAll(removal.bought) > least) return removal;
    world.cluster.rollback(start);
    return undefined;
  }

  /** Gives each candidate one attempt, in a wave whose budget has a place for it. Returns those that never got one. */
  #inWaves(
    candidates: Candidate[],
    attempt: (candidate: Candidate) => Removal | undefined,
    { beforeWave, beforeTurn }: Hooks = {},
  ): Candidate[] {
    for (let queue = candidates; queue.length > 0;) {
      beforeWave?.(queue);
      const [later, steps, receivers]: [Candidate[], Step[], Set<SimNode>] = [[], [], new Set()];
      for (let at = 0; at < queue.length; at++) {
        if (this.#places.canTake(queue[at]!.host.machine!, queue[at]!.reason)) beforeTurn?.(queue, at);
        const candidate = queue[at]!;
        const { host, reason } = candidate;
        if (receivers.has(host.sim) || !this.#places.canTake(host.machine!, reason)) {
          later.push(candidate);
          continue;
        }
        const removal = attempt(candidate);
        if (!removal) continue;
        this.#places.take(host.machine!, reason);
        for (const { node } of removal.landed) receivers.add(node);
        const emptied = reason === 'empty' && removal.landed.some(({ pod }) => isEviction(pod));
        steps.push({ host, reason: emptied ? 'underutilized' : reason, ...removal, wave: this.#wave });
      }
      if (later.length === queue.length) return later;
      this.#endWave(steps);
      queue = later;
    }
    return [];
  }

  #endWave(steps: Step[]): void {
    for (const step of steps) {
      this.shop.purchases.release(step.host);
      this.#places.removed(step.host.machine!);
      for (const { offer } of step.bought) this.#places.added(offer.pool.name);
      this.steps.push(step);
    }
    if (steps.length > 0) this.#wave++;
  }
}
