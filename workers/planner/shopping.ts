// Chooses the next node to launch for pods that found no room.
import { ZONE } from '../../protocol/names.ts';
import { requiredAlternatives, worstPrice } from '../market/alternatives.ts';
import type { Offer } from '../market/market.ts';
import { append } from '../rules/label-index.ts';
import { FITS, shortColumn } from '../simulator/filters/resources.ts';
import type { PodClass, SimPod } from '../simulator/model.ts';
import { Purchases } from '../world/purchases.ts';
import type { World } from '../world/world.ts';
import type { Later } from './backlog.ts';
import { addTo, demandOf, timesIn } from './vectors.ts';
import { Worth } from './worth.ts';

export type Need = {
  /** Hardest first. The new node has to hold at least the first. */
  pods: readonly SimPod[];
  /** Pods that will need new room too. */
  later?: Later | undefined;
  /** Given the most that an offer could cost, the worth of what it would hold, and the least that the rest will cost. */
  affordable: (price: number, holds: number, rest: number) => boolean;
};

export type Shop = { world: World; worth: Worth; purchases: Purchases };

/** For nodes that are judged alone. Most need no launch, so its parts are made only when they are first needed. */
export function shopIn(world: World): Shop {
  let [worth, purchases]: [Worth?, Purchases?] = [];
  return {
    world,
    get worth() {
      return (worth ??= new Worth(world, world.hosts));
    },
    get purchases() {
      return (purchases ??= new Purchases(world));
    },
  };
}

/** What is left over will not pack perfectly either, so one node that holds it all may cost a little more. */
const LEFTOVER_MARKUP = 1.08;
/** Offers that look right are tried for real, since spread and affinity can still rule out their zone. */
const MOST_TRIES = 24;

const onePerNode = ({ shape }: PodClass) => shape.antiAffinity.length + shape.hostPorts.length > 0;

function worthHeld({ world, worth }: Shop, offer: Offer, { pods, later }: Need): number {
  const [free, seated] = [[...offer.room], new Set<PodClass>()];
  const seat = (some: readonly SimPod[]) => {
    let held = 0;
    for (const { cls } of some) {
      if (
        seated.has(cls) ||
        shortColumn(cls.successor.amounts, free) !== FITS ||
        !world.cluster.placementOf(cls).on(offer).allowed
      )
        continue;
      addTo(free, cls.successor.amounts, -1);
      held += worth.of(cls.successor.amounts);
      if (onePerNode(cls)) seated.add(cls);
    }
    return held;
  };
  const [held, mix] = [seat(pods), later?.mix(offer)];
  if (!mix) return held;
  return (
    held + (later?.few ? Math.min(worth.of(mix), seat(later.few)) : Math.min(1, timesIn(free, mix)) * worth.of(mix))
  );
}

/** The scheduler spreads pods over zones, so room for many is best added where there is least. */
function roomByZone({ world, worth }: Shop): Map<string | null | undefined, number> {
  const room = new Map<string | null | undefined, number>();
  for (const { labels, allocatable } of world.cluster.open)
    room.set(labels[ZONE], (room.get(labels[ZONE]) ?? 0) + worth.of(allocatable));
  return room;
}

function takes({ world, purchases }: Shop, offer: Offer, pod: SimPod): boolean {
  return world.cluster.tentatively(() => {
    const { host } = purchases.buy(offer);
    world.cluster.unbind(pod);
    return world.scheduler.fits(pod.cls, host.sim);
  });
}

/** Returns a test of whether an offer would take the pod. Only one of each pool, zone and kind of node is tried. */
export function takerOf(shop: Shop, pod: SimPod): (offer: Offer) => boolean {
  const ruledOut = new Set<string>();
  return (offer) => {
    const site = `${offer.pool.name} ${offer.zone} ${offer.kind}`;
    return !ruledOut.has(site) && ruledOut.size < MOST_TRIES && (takes(shop, offer, pod) || !ruledOut.add(site));
  };
}

/** The offers that could hold a pod, as far as can be told without launching one. */
export function offersFor({ world }: Shop, pods: readonly SimPod[]): Offer[] {
  const { market, cluster } = world;
  const [placement, { amounts }] = [cluster.placementOf(pods[0]!.cls), pods[0]!.cls.successor];
  const hasRoom = ({ room }: Offer) => shortColumn(amounts, room) === FITS;
  const known = market.allowedBy(placement).filter(hasRoom);
  if (known.length > 0) return known;
  return market.pools
    .flatMap((pool) => market.untyped(pool, demandOf(pods, amounts.length)))
    .filter((offer) => hasRoom(offer) && placement.on(offer).allowed);
}

/** `most` is the most that its claim could cost, and `holds` the worth of the pods that it would take. */
type Bid = { offer: Offer; price: number; most: number; holds: number };

/** By the weight of their pool, heaviest first. */
function bidsFor(shop: Shop, need: Need): Iterable<Bid[]> {
  const [{ worth, purchases }, bids] = [shop, new Map<number, Bid[]>()];
  const allows = (offer: Offer) => purchases.headroom.allows(offer);
  for (const offer of offersFor(shop, need.pods)) {
    const required = allows(offer) && requiredAlternatives(offer);
    if (!required || !required.every(allows)) continue;
    append(bids, offer.pool.weight, {
      offer,
      price: worth.offerPrice(offer),
      most: worstPrice([offer, ...required]),
      holds: worthHeld(shop, offer, need),
    });
  }
  return bids.values();
}

/** There can be many thousands of bids, and nearly always the best will do, so they are sorted only if it does not. */
function bestThatFits(bids: Bid[], compare: (a: Bid, b: Bid) => number, fits: (bid: Bid) => boolean): Bid | undefined {
  const best = bids.reduce((a, b) => (compare(b, a) < 0 ? b : a));
  return fits(best) ? best : bids.sort(compare).find(fits);
}

export function chooseOffer(shop: Shop, need: Need): Offer | undefined {
  const { worth } = shop;
  const needed = need.pods.reduce((sum, { cls }) => sum + worth.of(cls.successor.amounts), 0);
  // As in Karpenter, a lighter pool is used only for a pod that no heavier one can take.
  for (const ofWeight of bidsFor(shop, need)) {
    const priced = ofWeight.filter(({ offer }) => offer.price !== null);
    const rivals = priced.length > 0 ? priced : ofWeight;
    const bestRate = rivals.reduce((best, { price, holds }) => Math.min(best, price / holds), Infinity);
    const leastRate = rivals.reduce(
      (least, { price, offer }) => Math.min(least, price / worth.of(offer.room)),
      Infinity,
    );
    const affordable = rivals.filter(({ most, holds }) =>
      need.affordable(most, holds, Math.max(0, needed - holds) * leastRate),
    );
    if (affordable.length === 0) return undefined;
    const crowd = need.later ? roomByZone(shop) : new Map([[need.pods[0]!.node?.labels[ZONE], -1]]);
    const waste = ({ price, holds }: Bid) => price - holds * bestRate * LEFTOVER_MARKUP;
    const crowdAt = ({ offer }: Bid) => crowd.get(offer.zone) ?? 0;
    const takesPod = takerOf(shop, need.pods[0]!);
    const fits = ({ offer }: Bid) => takesPod(offer);
    const best = bestThatFits(
      affordable,
      (a, b) => waste(a) - waste(b) || a.price - b.price || crowdAt(a) - crowdAt(b),
      fits,
    );
    if (best || rivals.some(fits)) return best?.offer;
  }
  return undefined;
}
