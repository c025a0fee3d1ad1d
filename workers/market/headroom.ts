import type { PoolFact } from '../../protocol/cluster/facts.ts';
import type { Resources } from '../../protocol/cluster/scheduling.ts';
import { offeringKey } from '../../protocol/cluster/state.ts';
import type { Offer } from './market.ts';

type Holder = { pool: PoolFact | undefined; capacity: Resources };

const amountOf = (capacity: Resources, resource: string) => (resource === 'nodes' ? 1 : (capacity[resource] ?? 0));

/** What pools' limits and reservations still allow. Karpenter does not check a claim that it did not write. */
export class Headroom {
  readonly #used = new Map<string, number>();

  constructor(holders: Iterable<Holder>) {
    for (const holder of holders) this.charge(holder, 1);
  }

  copy(): Headroom {
    const copy = new Headroom([]);
    this.#used.forEach((amount, key) => copy.#bump(key, amount));
    return copy;
  }

  #bump(key: string, by: number): void {
    this.#used.set(key, (this.#used.get(key) ?? 0) + by);
  }

  charge({ pool, capacity }: Holder, sign: 1 | -1): void {
    for (const resource in pool?.limits) this.#bump(`${pool.name} ${resource}`, sign * amountOf(capacity, resource));
  }

  buy(offer: Offer, sign: 1 | -1): void {
    this.charge(offer, sign);
    if (offer.remaining < Infinity) this.#bump(offeringKey(offer), sign);
  }

  allows(offer: Offer): boolean {
    const { name, limits } = offer.pool;
    for (const resource in limits) {
      if ((this.#used.get(`${name} ${resource}`) ?? 0) + amountOf(offer.capacity, resource) > limits[resource]!)
        return false;
    }
    return offer.remaining === Infinity || (this.#used.get(offeringKey(offer)) ?? 0) < offer.remaining;
  }
}
