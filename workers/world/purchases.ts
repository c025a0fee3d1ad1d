// Launching in the simulator, within the pools' limits.
import type { Launch } from '../../protocol/command.ts';
import { alternativesOf, worstPrice } from '../market/alternatives.ts';
import { Headroom } from '../market/headroom.ts';
import type { Offer } from '../market/market.ts';
import type { Host, World } from './world.ts';

/** `headroom` is as it was just before, when the nodes that the purchase replaces still counted. */
export type Purchase = { host: Host; offer: Offer; headroom: Headroom };

export class Purchases {
  readonly headroom: Headroom;
  readonly #world: World;
  #count = 0;

  constructor(world: World) {
    this.#world = world;
    const staying = world.hosts.filter(({ machine }) => !machine?.deleting);
    const booting = world.booting.flatMap(({ claim, pool, deleting }) =>
      claim && !deleting ? [{ pool, capacity: claim.capacity }] : [],
    );
    this.headroom = new Headroom([...staying, ...booting]);
  }

  buy(offer: Offer, name = this.#freeName()): Purchase {
    const headroom = this.headroom.copy();
    this.headroom.buy(offer, 1);
    this.#count++;
    this.#world.cluster.onRollback(() => {
      this.headroom.buy(offer, -1);
      this.#count--;
    });
    return { host: this.#world.launch(offer, name), offer, headroom };
  }

  #freeName(): string {
    let number = this.#count + 1;
    while (this.#world.named(`new-${number}`)) number++;
    return `new-${number}`;
  }

  /** The node has gone, and no longer counts towards its pool's limits. */
  release(host: Host): void {
    if (!host.machine?.deleting) this.headroom.charge(host, -1);
    this.#world.cluster.removeNode(host.sim);
  }

  /** As the node stands now. `slack` is how much more than its price the provider may spend on it. */
  launchOf({ host: { sim }, offer, headroom }: Purchase, slack: number): Launch & { worstPrice: number } {
    const { columns } = this.#world.cluster.classes;
    const used = columns.map((name, column) => [name, sim.allocatable[column]! - sim.free[column]!] as const);
    const alternatives = alternativesOf(offer, (offer.price ?? Infinity) + slack).filter((other) =>
      headroom.allows(other),
    );
    return {
      name: sim.name,
      pool: offer.pool.name,
      instanceType: offer.instanceType,
      alternatives: alternatives.map(({ instanceType }) => instanceType!),
      zone: offer.zone,
      capacityType: offer.capacityType,
      price: offer.price,
      labels: offer.chosenLabels,
      requests: Object.fromEntries(used.filter(([, amount]) => amount > 0)),
      worstPrice: worstPrice([offer, ...alternatives]),
    };
  }
}
