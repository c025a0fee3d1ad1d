// What every strategy starts from: the cluster once all that is in flight has ended, and which nodes may go.
import type { Blocker, Reason } from '../../protocol/command.ts';
import type { Places } from '../rules/budgets.ts';
import { isSwitchedOn, mustGo } from '../rules/reasons.ts';
import { forecaster, needsRoom } from '../world/drain.ts';
import { openMarked, openReplacements, playInFlight } from '../world/in-flight.ts';
import { Purchases } from '../world/purchases.ts';
import { Standing } from '../world/standing.ts';
import type { Host, World } from '../world/world.ts';
import { roomOf, Worth } from './worth.ts';

export type Candidate = { host: Host; reason: Reason };

/**
 * While the load swings, room that is given up is soon bought again, so this share of its worth is no saving.
 * The bar for a deletion rises at half the pace of that for launches, up to about an average pod's cost for each pod.
 */
const SWINGING = { boughtAgain: 0.6, mostCaution: 8 };

export class Problem {
  readonly world: World;
  readonly standing: Standing;
  readonly worth: Worth;
  /** In flight, and so as good as gone. */
  readonly leaving: Host[];
  readonly hosts: Host[];
  readonly candidates: Candidate[] = [];
  readonly held = new Map<Host, Blocker>();

  /** Changes the world, so build it within `tentatively`. */
  constructor(world: World) {
    this.world = world;
    this.standing = new Standing(world);
    this.leaving = playInFlight(world, forecaster(world));
    openReplacements(world);
    openMarked(world);
    const leaving = new Set(this.leaving);
    this.hosts = world.hosts.filter((host) => !leaving.has(host));
    this.worth = new Worth(world, this.hosts);
    for (const host of world.hosts) {
      if (!host.machine?.node) continue;
      const verdict = this.#judge(host);
      if (typeof verdict === 'string') this.candidates.push({ host, reason: verdict });
      else this.held.set(host, verdict);
      // Even while something holds it, a node that has to go is no place to move a pod to.
      const isDue = (reason: Reason) => mustGo(reason) && isSwitchedOn(host.machine!, reason);
      if (typeof verdict !== 'string' && this.standing.reasons(host).some(isDue)) world.cluster.close(host.sim);
    }
  }

  #judge(host: Host): Reason | Blocker {
    const [{ worth }, verdict, { caution = 1 }] = [this, this.standing.judge(host), this.world.situation];
    if (verdict !== 'underutilized' || caution === 1) return verdict;
    const price = worth.hostPrice(host);
    const saving = price - SWINGING.boughtAgain * Math.min(price, worth.of(roomOf(host.sim)));
    const least = worth.leastSaving(host.sim.pods.filter(needsRoom).length);
    if (saving >= Math.min(caution / 2, SWINGING.mostCaution) * least) return verdict;
    return { code: 'no-saving', message: 'the load is swinging, and it would save too little for each pod moved' };
  }

  /** Fresh books for one strategy, with what was in flight gone. */
  open(): { purchases: Purchases; places: Places } {
    const [purchases, places] = [new Purchases(this.world), this.world.places()];
    for (const host of this.leaving) {
      purchases.release(host);
      if (host.machine!.initialized) places.removed(host.machine!);
    }
    return { purchases, places };
  }
}
