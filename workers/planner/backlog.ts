// The pods of doomed nodes that have yet to move, so that a launch can be sized for more than the node at hand.
import type { Offer } from '../market/market.ts';
import type { Placement } from '../simulator/placement.ts';
import { needsRoom } from '../world/drain.ts';
import type { Host } from '../world/world.ts';
import type { Problem } from './problem.ts';
import type { Strategy } from './strategy.ts';
import { expectedFill } from './survivors.ts';
import { addTo, type Vector } from './vectors.ts';

export class Backlog {
  readonly #problem: Problem;
  readonly #strategy: Strategy;
  readonly #demand = new Map<Placement, number[]>();

  constructor(problem: Problem, strategy: Strategy) {
    [this.#problem, this.#strategy] = [problem, strategy];
  }

  count({ sim }: Host, sign: 1 | -1): void {
    for (const { cls } of sim.pods.filter(needsRoom)) {
      const placement = this.#problem.world.cluster.placementOf(cls);
      this.#demand.set(placement, addTo(this.#demand.get(placement) ?? [], cls.successor.amounts, sign));
    }
  }

  /** Returns a lookup of what could run on an offer and is not expected to fit in today's gaps. */
  overflow(): (offer: Offer) => Vector | undefined {
    const { world, worth } = this.#problem;
    const known = new Map<number, Vector | undefined>();
    let knownAt = -1;
    return (offer) => {
      if (knownAt !== world.cluster.open.length) known.clear();
      knownAt = world.cluster.open.length;
      if (known.has(offer.kind)) return known.get(offer.kind);
      const admitted = [...this.#demand].filter(([placement]) => placement.on(offer).allowed);
      const mix = admitted.reduce<number[]>((total, [, amounts]) => addTo(total, amounts), []);
      const commonest = admitted.sort(([, a], [, b]) => worth.of(b) - worth.of(a))[0]?.[0];
      let left = worth.of(mix);
      for (const node of world.cluster.open) {
        if (left > 0 && commonest!.on(node).allowed)
          left -= expectedFill(this.#problem, node.free, mix, this.#strategy);
      }
      known.set(offer.kind, left > 0 ? mix.map((amount) => (amount * left) / worth.of(mix)) : undefined);
      return known.get(offer.kind);
    };
  }
}
