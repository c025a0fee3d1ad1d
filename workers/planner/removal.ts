// Removes one node in the simulator, launching what its pods need.
import type { Blocker, Command } from '../../protocol/command.ts';
import { mustGo } from '../rules/reasons.ts';
import { floorMissed, hasFloor, isReplaceable, spendingLimit } from '../rules/saving.ts';
import type { Chooser } from '../simulator/hints.ts';
import type { Landing } from '../simulator/place.ts';
import { tellsOfNoRoom } from '../simulator/refusals.ts';
import { drain, follows, whyStuck } from '../world/drain.ts';
import type { Purchase } from '../world/purchases.ts';
import { review } from '../world/review.ts';
import type { Host } from '../world/world.ts';
import type { Candidate } from './problem.ts';
import { chooseOffer, offersFor, takerOf, type Need, type Shop } from './shopping.ts';

export type Removal = { bought: Purchase[]; landed: Landing[]; unplaced: Command['unplaced'] };

export type Terms = {
  /** Absent if nothing may be launched. */
  buying?: { later?: Need['later']; affordable: (price: number, holds: number, others: number) => boolean };
  /** It goes even if some pods have nowhere to go. */
  overdue?: boolean;
};

export const priceOfAll = (bought: readonly Purchase[]) =>
  bought.reduce((sum, { offer }) => sum + (offer.price ?? 0), 0);

/** Leaves the node drained and its replacements open, or else changes nothing. */
export function remove(shop: Shop, candidate: Candidate, choose: Chooser, terms: Terms): Removal | undefined {
  const result = attempt(shop, candidate, choose, terms);
  return result && 'landed' in result ? result : undefined;
}

/** A blocker means that its pods would find places, and a control objects. */
function attempt(shop: Shop, { host, reason }: Candidate, choose: Chooser, terms: Terms) {
  const { cluster } = shop.world;
  const [start, objectionTo] = [cluster.checkpoint(), review(shop.world, host, reason)];
  const removal = (mustGo(reason) && rehouseApart(shop, host, terms)) || rehouse(shop, host, choose, terms);
  const objection = removal && objectionTo(removal.landed);
  if (objection) cluster.rollback(start);
  return objection ?? removal;
}

/** The gaps that a node's pods were counting on have failed them once, so this time new nodes hold them all. */
function rehouseApart(shop: Shop, host: Host, { buying }: Terms): Removal | undefined {
  const { state, cluster, scheduler } = shop.world;
  if (!buying || !tellsOfNoRoom(state.memory.givenBack[host.machine!.node!.uid]?.message)) return undefined;
  const firstNew = cluster.nodes.length;
  const onNew: Chooser = ({ cls }) => scheduler.best(cls, scheduler.feasible(cls, cluster.nodes.slice(firstNew)));
  return rehouse(shop, host, onNew, { buying });
}

function rehouse(shop: Shop, host: Host, choose: Chooser, { buying, overdue }: Terms): Removal | undefined {
  const { world, purchases } = shop;
  const start = world.cluster.checkpoint();
  const bought: Purchase[] = [];
  for (let most = host.sim.pods.length; ; most--) {
    const beforeDrain = world.cluster.checkpoint();
    const { landed, failed } = drain(world, host.sim, choose, { stopAtFirstFailure: !buying && !overdue });
    if (failed.length === 0) return { bought, landed, unplaced: [] };
    const shopFor = (pods: typeof failed) =>
      buying &&
      chooseOffer(shop, {
        pods,
        later: buying.later,
        affordable: (price, holds, rest) => buying.affordable(price, holds, priceOfAll(bought) + rest),
      });
    let offer = most > 0 ? shopFor(failed) : undefined;
    // A pod that has to run beside another needs a node with room for both, which then draws the other too.
    if (!offer && !overdue && bought.length === 0 && landed.length > 0 && follows(failed[0]!))
      offer = shopFor([...landed.map(({ pod }) => pod), ...failed]);
    // A pod that fits nowhere must not cost the others their replacement.
    for (let skip = 1; overdue && most > 0 && !offer && skip < failed.length; skip++)
      offer = shopFor(failed.slice(skip));
    if (!offer && overdue)
      return {
        bought,
        landed,
        unplaced: failed.map((pod) => ({ pod: pod.key, message: whyStuck(world, pod).message })),
      };
    world.cluster.rollback(offer ? beforeDrain : start);
    if (!offer) return undefined;
    // The new node draws pods that had fitted elsewhere, so the whole drain is forecast again.
    bought.push(purchases.buy(offer));
  }
}

/** The control that keeps a node which could otherwise be deleted or replaced, if there is one. */
export function controlAgainst(shop: Shop, candidate: Candidate, choose: Chooser): Blocker | undefined {
  const [{ host, reason }, { cluster, state }] = [candidate, shop.world];
  if (state.policy.layers.length === 0 && !state.policy.stage) return undefined;
  const limit = mustGo(reason) ? Infinity : spendingLimit((isReplaceable(host) && host.price) || 0);
  const terms: Terms = limit > 0 ? { buying: { affordable: (price, _, others) => others + price <= limit } } : {};
  const result = cluster.tentatively(() => attempt(shop, candidate, choose, terms));
  if (!result || 'code' in result) return result;
  const isFloored = reason === 'underutilized' && result.bought.length > 0 && hasFloor(host.machine!);
  return isFloored ? floorMissed(host, priceOfAll(result.bought), state.catalog) : undefined;
}

/** Why a node stays that nothing vetoes. `undefined` if it could simply be deleted. */
export const whyNotRemoved = (shop: Shop, candidate: Candidate, choose: Chooser) =>
  controlAgainst(shop, candidate, choose) ?? whyNoPlace(shop, candidate, choose);

function whyNoPlace(shop: Shop, { host, reason }: Candidate, choose: Chooser): Blocker | undefined {
  const { world, purchases } = shop;
  return world.cluster.tentatively(() => {
    const [pod] = drain(world, host.sim, choose).failed;
    if (!pod) return undefined;
    const blocker = whyStuck(world, pod);
    const and = (more: string, code = blocker.code): Blocker => ({
      ...blocker,
      code,
      message: `${blocker.message}; ${more}`,
    });
    if (!isReplaceable(host)) return blocker;
    const offers = offersFor(shop, [pod]);
    if (offers.length > 0 && !offers.some((offer) => purchases.headroom.allows(offer)))
      return and(`pool ${offers[0]!.pool.name} is at its limits`, 'limits');
    const hasRules = world.scheduler.rulesOf(pod.cls).length > 0;
    if (mustGo(reason) || offers.length === 0 || (hasRules && !offers.some(takerOf(shop, pod))))
      return and('no node that a pool can launch would take it');
    if (host.price === null) return and('its price is unknown, so a replacement may be no saving', 'unknown-price');
    if (offers.every(({ price }) => price === null))
      return and('the price of a replacement is unknown', 'unknown-price');
    return and(
      'no replacement saves enough',
      blocker.code === 'resources' || blocker.code === 'no-other-node' ? 'no-saving' : blocker.code,
    );
  });
}
