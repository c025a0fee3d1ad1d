// The pods of doomed nodes that have yet to move, so that a launch can be sized for more than the node at hand.
import type { Offer } from '../market/market.ts';
import type { SimPod } from '../simulator/model.ts';
import type { Placement } from '../simulator/placement.ts';
import { hardestFirst, needsRoom } from '../world/drain.ts';
import type { Host } from '../world/world.ts';
import type { Problem } from './problem.ts';
import type { Strategy } from './strategy.ts';
import { expectedFill } from './survivors.ts';
import { addTo, type Vector } from './vectors.ts';

/** Many pods fill a node like a liquid. So few do not, and are tried one by one. */
const FEW = 24;

/** `mix` is what could run on an offer and is not expected to fit in today's gaps. `few` are all the pods, if few are left. */
export type Later = { mix: (offer: Offer) => Vector | undefined; few: readonly SimPod[] | undefined };

export class Backlog {
  readonly #problem: Problem;
  readonly #strategy: Strategy;
  readonly #demand = new Map<Placement, number[]>();
  readonly #pods = new Set<SimPod>();

  constructor(problem: Problem, strategy: Strategy) {
    [this.#problem, this.#strategy] = [problem, strategy];
  }

  count({ sim }: Host, sign: 1 | -1): void {
    for (const pod of sim.pods.filter(needsRoom)) {
      const { cls } = pod;
      if (sign > 0) this.#pods.add(pod);
      else this.#pods.delete(pod);
      const placement = this.#problem.world.cluster.placementOf(cls);
      this.#demand.set(placement, addTo(this.#demand.get(placement) ?? [], cls.successor.amounts, sign));
    }
  }

  later(): Later {
    const few = this.#pods.size <= FEW ? hardestFirst(this.#problem.world, [...this.#pods]) : undefined;
    return { mix: this.#overflow(), few };
  }

  #overflow(): (offer: Offer) => Vector | undefined {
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
