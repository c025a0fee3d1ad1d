// One number for a bundle of resources: what it would cost in a perfectly packed cluster.
import type { Offer } from '../market/market.ts';
import { CPU, MEMORY, PODS, type SimNode } from '../simulator/model.ts';
import { needsRoom } from '../world/drain.ts';
import type { Host, World } from '../world/world.ts';
import { linearBound } from './linear-bound.ts';
import { addTo, demandOf, dot, type Vector } from './vectors.ts';

/** A resource that is in surplus overall can still be the one that a node runs out of, so none is quite free. */
const LEAST_SHARES = [
  [CPU, 0.03],
  [MEMORY, 0.03],
  [PODS, 0.005],
] as const;

/** Launching is worth it only if it saves, for each pod that it moves, this share of what the average pod costs. */
const LEAST_SAVING = 0.12;
/** Between plans that are worth it, an eviction counts for this share. */
const TOLL = 0.04;
/** A plan that moves nearly every pod of a large cluster has to be worth much more than one that leaves a fifth alone. */
const [OVERHAUL_SHARE, LEAST_OVERHAUL, OVERHAUL_TOLL] = [0.81, 100, 1];

/** What its pods would leave if they all went. */
export const roomOf = ({ pods, free }: SimNode) =>
  pods.filter(needsRoom).reduce((room, { demand }) => addTo(room, demand.amounts), [...free]);

export class Worth {
  /** Of the average pod. */
  readonly perPod: number;
  readonly averagePod: number[];
  readonly #pods: number;
  readonly #unitPrices: number[];

  constructor(world: World, hosts: readonly Host[]) {
    const pods = hosts.flatMap(({ sim }) => sim.pods.filter(needsRoom));
    const demand = demandOf(pods, world.cluster.classes.columns.length);
    const running = hosts.flatMap(({ sim, price }) => (price ? [{ room: roomOf(sim), price, count: Infinity }] : []));
    // A reservation is nearly free but soon used up, so it says nothing about what the next core costs.
    const plentiful = world.market.worthwhile.filter(({ price, capacityType }) => price && capacityType !== 'reserved');
    const offers = plentiful.map(({ room, price }) => ({ room, price: price!, count: Infinity }));
    const { cost, unitPrices } = linearBound(demand, offers.length > 0 ? offers : running);
    for (const [column, share] of LEAST_SHARES)
      unitPrices[column]! += (share * (cost || 1e6)) / (demand[column] || Infinity);
    [this.#unitPrices, this.#pods] = [unitPrices, pods.length];
    this.averagePod = demand.map((amount) => amount / (pods.length || 1));
    this.perPod = this.of(this.averagePod);
  }

  of(amounts: Vector): number {
    return dot(amounts, this.#unitPrices);
  }

  leastSaving(evictions: number): number {
    return this.perPod * LEAST_SAVING * evictions;
  }

  toll(evictions: number): number {
    const overhaul = Math.max(0, evictions - Math.max(OVERHAUL_SHARE * this.#pods, LEAST_OVERHAUL));
    return this.perPod * (TOLL * evictions + OVERHAUL_TOLL * overhaul);
  }

  /** Where the price is unknown, size stands in for it. It only ranks: no saving is ever claimed on it. */
  hostPrice({ price, sim }: Host): number {
    return price ?? this.of(sim.allocatable);
  }

  offerPrice({ price, room }: Offer): number {
    return price ?? this.of(room);
  }
}
