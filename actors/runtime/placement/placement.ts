// One replica's share of one duty. This only saves work: it is the Lease that keeps two executors from acting at once.
import { narrowed, type Duty, type Presence } from '../../../protocol/presence.ts';
import { EVERY_CLUSTER, fleetPresence, subjects } from '../../../protocol/subjects.ts';
import type { Bus } from '../bus.ts';
import type { Clock } from '../clock.ts';
import { spread } from './spread.ts';

export const BEAT_MS = 1000;
/** Counted in our own beats that came back, so that neither a stall here nor a loss of NATS passes for a peer's death. */
const GONE_AFTER_BEATS = 4;
const LISTEN_FOR_BEATS = 2;
const OUT_OF_TOUCH_MS = 3 * BEAT_MS;
/** By then a peer has taken over, and waits for the Lease. */
const YIELD_MS = 10 * BEAT_MS;
const MOST_PEERS = { fleet: 256, cluster: 8 };

export type PlacementOptions = Pick<Presence, 'replica' | 'precedence'> & {
  duty: Duty;
  /** The only cluster that this replica will ever serve. */
  pinnedTo?: string;
  bus: Bus;
  clock: Clock;
  signal: AbortSignal;
};
export type Standing = Pick<Presence, 'offers' | 'lockedOut'> & {
  /** Clusters whose actors still run here. */
  running: string[];
};

type Peers = Map<string, { presence: Presence; atBeat: number }>;

export class Placement {
  readonly #options: PlacementOptions;
  /** By the subject that they speak on, so that one cluster's agent can neither pose as nor crowd out another's. */
  readonly #peers = new Map<string | undefined, Peers>();
  #heldSince = new Map<string, number>();
  #serves: string[] = [];
  #beats = { heard: 0, inARow: 0, sentAt: -Infinity };

  constructor(options: PlacementOptions) {
    this.#options = options;
    void this.#listen();
  }

  /** Call it every `BEAT_MS`. Returns the clusters to serve now. */
  beat(standing: Standing): string[] {
    const silentMs = this.#options.clock.now() - this.#beats.sentAt;
    if (silentMs > OUT_OF_TOUCH_MS) this.#beats.inARow = 0;
    const peers = this.#livePeers();
    const offers = new Set(standing.offers);

    if (this.#beats.inARow >= LISTEN_FOR_BEATS) this.#serves = this.#share(this.#presence(standing), peers);
    else if (silentMs > YIELD_MS) for (const cluster of peers.flatMap((peer) => peer.offers)) offers.delete(cluster);
    this.#serves = this.#serves.filter((cluster) => offers.has(cluster));
    this.#announce(this.#presence(standing), peers);
    return this.#serves;
  }

  /** Lets the others take over at once. */
  leave(): void {
    this.#serves = [];
    this.#announce(this.#presence({ offers: [], lockedOut: [], running: [] }), this.#livePeers());
  }

  /** A cluster that is due to come here is taken only once its holder has let go. */
  #share(own: Presence, peers: Presence[]): string[] {
    const heldElsewhere = new Set(peers.flatMap(({ holds }) => holds.map(([cluster]) => cluster)));
    const serves = new Set(this.#serves);
    return spread([own, ...peers])
      .get(own.replica)!
      .filter((cluster) => serves.has(cluster) || !heldElsewhere.has(cluster));
  }

  #presence({ offers, lockedOut, running }: Standing): Presence {
    const { replica, precedence, pinnedTo, clock } = this.#options;
    const sentAt = clock.now();
    this.#heldSince = new Map([...this.#serves, ...running].map((name) => [name, this.#heldSince.get(name) ?? sentAt]));
    const holds = [...this.#heldSince];
    return { replica, sentAt, precedence, pinned: pinnedTo !== undefined, offers, lockedOut, holds };
  }

  #announce(presence: Presence, peers: Presence[]): void {
    const { bus, duty, pinnedTo } = this.#options;
    const tell = (cluster: string) => bus.publish(subjects.presence(cluster, duty), narrowed(presence, cluster));
    if (pinnedTo !== undefined) return tell(pinnedTo);
    bus.publish(fleetPresence(duty), presence);
    // A pinned replica gives way only to one that it hears of on its own cluster's subject.
    const offers = new Set(presence.offers);
    const outranked = peers.filter((peer) => peer.precedence < presence.precedence || peer.lockedOut.length > 0);
    for (const cluster of new Set(outranked.map((peer) => peer.cluster))) {
      if (cluster !== undefined && offers.has(cluster)) tell(cluster);
    }
  }

  #livePeers(): Presence[] {
    for (const [subject, peers] of this.#peers) {
      for (const [key, { atBeat }] of peers) if (this.#beats.heard - atBeat >= GONE_AFTER_BEATS) peers.delete(key);
      if (peers.size === 0) this.#peers.delete(subject);
    }
    return [...this.#peers.values()].flatMap((peers) => [...peers.values()].map(({ presence }) => presence));
  }

  async #listen(): Promise<void> {
    const { bus, duty, pinnedTo, replica, signal } = this.#options;
    const presences = bus.subscribe(subjects.presence(pinnedTo ?? EVERY_CLUSTER, duty), { signal, limit: 8192 });
    for await (const presence of presences) {
      const { cluster, pinned, sentAt } = presence;
      // The same was said, in full, to the fleet.
      if (pinnedTo === undefined && cluster !== undefined && !pinned) continue;
      if (presence.replica !== replica) this.#note(presence);
      else if (cluster === pinnedTo)
        this.#beats = { heard: this.#beats.heard + 1, inARow: this.#beats.inARow + 1, sentAt };
    }
  }

  #note(presence: Presence): void {
    const { cluster, replica } = presence;
    const peers: Peers = this.#peers.get(cluster) ?? new Map();
    if (!peers.has(replica) && peers.size >= MOST_PEERS[cluster === undefined ? 'fleet' : 'cluster']) return;
    this.#peers.set(cluster, peers.set(replica, { presence, atBeat: this.#beats.heard }));
  }
}
