// The nodes that could be launched, as they would really be.
import type { PoolFact } from '../../protocol/cluster/facts.ts';
import type { InstanceType, Offering } from '../../protocol/cluster/prices.ts';
import type { Labels, PodShape, Resources } from '../../protocol/cluster/scheduling.ts';
import { offeringKey } from '../../protocol/cluster/state.ts';
import type { Launch } from '../../protocol/command.ts';
import { CAPACITY_TYPE, INSTANCE_TYPE, OS } from '../../protocol/names.ts';
import { pauseOn } from '../../protocol/pause.ts';
import { compareText, selects } from '../../protocol/selectors.ts';
import { append } from '../rules/label-index.ts';
import type { Machine } from '../rules/machines.ts';
import { countsAsAdopted } from '../rules/vetoes.ts';
import type { Cluster } from '../simulator/cluster.ts';
import { FITS, shortColumn } from '../simulator/filters/resources.ts';
import type { Placement, Site } from '../simulator/placement.ts';
import type { Situation } from '../tasks.ts';
import { Lessons, type TypeLesson } from './lessons.ts';
import { labelChoices } from './pool-labels.ts';
import type { PriceList } from './price-list.ts';

export type Offer = Site &
  Omit<TypeLesson, 'labels'> & {
    pool: PoolFact;
    instanceType: string | null;
    zone: string | null;
    capacityType: string;
    price: number | null;
    /** Machines left in a reservation. */
    remaining: number;
    chosenLabels: Labels;
    daemons: PodShape[];
    /** What the daemons leave, by column. */
    room: number[];
    /** The offers that differ from it only in type, cheapest first, itself among them. */
    peers: Offer[];
  };

type Sized = Pick<Offer, 'instanceType'> & TypeLesson;
type Terms = Pick<Offer, 'zone' | 'capacityType' | 'price' | 'remaining' | 'chosenLabels'>;

const [CATEGORY, BURSTABLE] = ['karpenter.k8s.aws/instance-category', 't'];

export const holdsAllOf = (larger: Offer, smaller: Offer) => shortColumn(smaller.room, larger.room) === FITS;

const cheapestFirst = (a: Offer, b: Offer) =>
  (a.price ?? Number.MAX_VALUE) - (b.price ?? Number.MAX_VALUE) ||
  b.room[0]! - a.room[0]! ||
  b.room[1]! - a.room[1]! ||
  compareText(a.instanceType!, b.instanceType!);

export class Market {
  readonly #cluster: Cluster;
  readonly #prices: PriceList;
  readonly #lessons: Lessons;
  readonly #situation: Situation;
  readonly #daemons: (site: Site) => PodShape[];
  readonly #byPool = new Map<PoolFact, Offer[]>();
  readonly #byPlacement = new Map<Placement, Offer[]>();
  readonly #byKinds = new Map<string, Offer[]>();
  #worthwhile: Offer[] | undefined;
  #oneOfEachKind: Offer[] | undefined;

  constructor(
    cluster: Cluster,
    machines: readonly Machine[],
    prices: PriceList,
    situation: Situation,
    daemons: (site: Site) => PodShape[],
  ) {
    [this.#cluster, this.#prices, this.#situation, this.#daemons] = [cluster, prices, situation, daemons];
    this.#lessons = new Lessons(cluster.state, machines);
  }

  /** Whether it would come out the same, given that its cluster has not changed. */
  holdsIn({ mode, now }: Situation): boolean {
    const { soldOut, failedPools } = this.#cluster.state.memory;
    const made = this.#situation;
    const lasts = ({ until }: { until: number }) => until > made.now === until > now;
    return mode === made.mode && [...Object.values(soldOut), ...Object.values(failedPools)].every(lasts);
  }

  /** Those in which ebb may launch now, heaviest first. */
  get pools(): PoolFact[] {
    const { tables, memory, pauses } = this.#cluster.state;
    const { mode, now } = this.#situation;
    return [...tables.pools.values()]
      .filter((pool) => pool.usable && !pool.static && countsAsAdopted(pool, this.#cluster.state, mode))
      .filter((pool) => !((memory.failedPools[pool.name]?.until ?? 0) > now) && !pauseOn(pauses, pool.name))
      .sort((a, b) => b.weight - a.weight || compareText(b.name, a.name));
  }

  /** Leaves out each offer that a peer beats on price and on every resource. */
  get worthwhile(): Offer[] {
    return (this.#worthwhile ??= this.pools.flatMap((pool) =>
      [...new Set(this.#offersOf(pool).map(({ peers }) => peers))].flatMap((peers) => {
        const unbeaten: Offer[] = [];
        for (const offer of peers) {
          const beats = (other: Offer) =>
            other.kind === offer.kind &&
            other.price !== null &&
            other.remaining === Infinity &&
            holdsAllOf(other, offer);
          if (!unbeaten.some(beats)) unbeaten.push(offer);
        }
        return unbeaten;
      }),
    ));
  }

  /** The worthwhile offers that a placement allows. Placements that agree on every kind of offer share one list. */
  allowedBy(placement: Placement): Offer[] {
    let offers = this.#byPlacement.get(placement);
    if (offers) return offers;
    this.#oneOfEachKind ??= [...new Map(this.worthwhile.map((offer) => [offer.kind, offer])).values()];
    const kinds = new Set(this.#oneOfEachKind.filter((offer) => placement.on(offer).allowed).map(({ kind }) => kind));
    const key = [...kinds].join();
    offers = this.#byKinds.get(key) ?? this.worthwhile.filter(({ kind }) => kinds.has(kind));
    this.#byKinds.set(key, offers);
    this.#byPlacement.set(placement, offers);
    return offers;
  }

  /** For when no known type will do: the provider is left to find a machine with this room. */
  untyped(pool: PoolFact, room: readonly number[]): Offer[] {
    const { classes, placements } = this.#cluster;
    const capacityType = this.#capacityTypes(pool).at(-1);
    if (!capacityType || (this.#prices.trusted && this.#offersOf(pool).some(({ price }) => price !== null))) return [];
    return this.#lessons
      .zonesOf(pool)
      .flatMap((zone) =>
        labelChoices(pool, placements.keys).map((chosenLabels) => {
          const terms = { zone, capacityType, chosenLabels, price: null, remaining: Infinity };
          const overhead = this.#offer(pool, this.#unsized(pool, {}), terms).room;
          const allocatable = Object.fromEntries(
            classes.columns.map((name, column) => [name, room[column]! - overhead[column]!]),
          );
          return this.#offer(pool, this.#unsized(pool, allocatable), terms);
        }),
      )
      .filter((offer) => !this.#soldOut(offer));
  }

  /** The offer that a launch takes up, if it is still on the market. */
  offerFor(launch: Launch): Offer | undefined {
    const pool = this.pools.find(({ name }) => name === launch.pool);
    if (!pool) return undefined;
    const sameLabels = ({ chosenLabels }: Offer) => JSON.stringify(chosenLabels) === JSON.stringify(launch.labels);
    const matches = (offer: Offer) => offeringKey(offer) === offeringKey(launch) && sameLabels(offer);
    if (launch.instanceType !== null) return this.#offersOf(pool).find(matches);
    // Only the size is the launch's to choose. Its labels would override the pool's requirements.
    const sized = this.expected({ ...launch, price: null })!;
    return this.untyped(pool, sized.room).some(matches) ? sized : undefined;
  }

  /** What a launch that is already under way should turn out to be. */
  expected({ pool: poolName, instanceType, zone, capacityType, price, labels, requests }: Launch): Offer | undefined {
    const pool = this.#cluster.state.tables.pools.get(poolName);
    if (!pool) return undefined;
    const sized =
      instanceType === null
        ? this.#unsized(pool, requests)
        : this.#sized(pool, instanceType, this.#prices.typesFor(pool).get(instanceType));
    return this.#offer(pool, sized, { zone, capacityType, price, chosenLabels: labels, remaining: Infinity });
  }

  #soldOut(offering: Parameters<typeof offeringKey>[0]): boolean {
    return (this.#cluster.state.memory.soldOut[offeringKey(offering)]?.until ?? 0) > this.#situation.now;
  }

  /** Burstable types are cheap because they cannot keep their cores busy, so a pool has to show that it means them. */
  #wantsBurstable(pool: PoolFact): boolean {
    const named = pool.requirements.flatMap(({ operator, values }) => (operator === 'In' ? values : []));
    return [...named, ...this.#lessons.typesIn(pool)].some((value) => /^t($|\d)/.test(value));
  }

  #capacityTypes({ requirements }: PoolFact): string[] {
    const about = requirements.filter(({ key }) => key === CAPACITY_TYPE);
    return ['spot', 'on-demand'].filter((type) => selects(about, { [CAPACITY_TYPE]: type }));
  }

  #offersOf(pool: PoolFact): Offer[] {
    let offers = this.#byPool.get(pool);
    if (offers) return offers;
    const listed = this.#prices.trusted ? this.#prices.typesFor(pool) : new Map<string, InstanceType>();
    const [zones, choices] = [this.#lessons.zonesOf(pool), labelChoices(pool, this.#cluster.placements.keys)];
    const unlisted = this.#capacityTypes(pool).map((capacityType): Offering => ({
      zone: null,
      capacityType,
      price: null,
      available: true,
    }));
    const groups = new Map<string, Offer[]>();
    for (const name of new Set([...listed.keys(), ...this.#lessons.typesIn(pool)])) {
      const sized = this.#sized(pool, name, listed.get(name));
      if (
        !sized.allocatable.cpu ||
        !selects(
          pool.requirements.filter(({ key }) => key in sized.labels),
          sized.labels,
        )
      )
        continue;
      if (sized.labels[CATEGORY] === BURSTABLE && !this.#wantsBurstable(pool)) continue;
      const seen = new Set<string>();
      // Prices for one way of buying say nothing about another, so that one stays on offer, unpriced.
      const offerings = listed.get(name)?.offerings ?? [];
      const unpriced = this.#cluster.state.catalog.builtIn || !listed.has(name) ? unlisted : [];
      for (const { zone: listedZone, capacityType, price, available, remaining = Infinity } of [
        ...offerings,
        ...unpriced,
      ]) {
        for (const zone of listedZone === null ? zones : [listedZone]) {
          const where = `${zone}/${capacityType}`;
          if (
            seen.has(where) ||
            !seen.add(where) ||
            !available ||
            remaining <= 0 ||
            this.#soldOut({ instanceType: name, zone, capacityType })
          )
            continue;
          choices.forEach((chosenLabels, choice) => {
            const offer = this.#offer(pool, sized, { zone, capacityType, price, remaining, chosenLabels });
            if (selects(pool.requirements, offer.labels) && offer.room.every((amount) => amount >= 0))
              append(groups, `${where}/${choice}`, offer);
          });
        }
      }
    }
    offers = [...groups]
      .sort(([a], [b]) => compareText(a, b))
      .flatMap(([, peers]) => peers.sort(cheapestFirst).map((offer) => Object.assign(offer, { peers })));
    this.#byPool.set(pool, offers);
    return offers;
  }

  /** A live node's size overrides the catalog's. */
  #sized(pool: PoolFact, name: string, listed: InstanceType | undefined): Sized {
    const { labels, allocatable, capacity, attachLimits } = this.#lessons.about(name, pool);
    return {
      instanceType: name,
      labels: { [OS]: 'linux', ...listed?.labels, ...labels, [INSTANCE_TYPE]: name },
      allocatable: allocatable.cpu ? allocatable : (listed?.allocatable ?? {}),
      capacity: listed?.capacity.cpu ? listed.capacity : capacity,
      attachLimits,
    };
  }

  /** Of the provider's labels it is sure of only those that the pool fixes. */
  #unsized(pool: PoolFact, allocatable: Resources): Sized {
    const fixed = pool.requirements.filter(({ operator, values }) => operator === 'In' && values.length === 1);
    const labels = { [OS]: 'linux', ...Object.fromEntries(fixed.map(({ key, values }) => [key, values[0]!])) };
    return { ...this.#lessons.about('', pool), instanceType: null, labels, allocatable, capacity: allocatable };
  }

  #offer(pool: PoolFact, sized: Sized, terms: Terms): Offer {
    const { classes, placements } = this.#cluster;
    const zonal = terms.zone === null ? {} : this.#lessons.labelsIn(terms.zone);
    const labels = Object.assign({}, sized.labels, zonal, pool.labels, terms.chosenLabels, {
      [CAPACITY_TYPE]: terms.capacityType,
    });
    const { taints } = pool;
    const site = { name: '', labels, taints, kind: placements.kindOf({ labels, taints }) };
    const [daemons, room] = [this.#daemons(site), classes.toColumns(sized.allocatable)];
    for (const daemon of daemons)
      classes.of(daemon).successor.amounts.forEach((amount, column) => (room[column]! -= amount));
    return Object.assign(site, sized, terms, { labels, pool, daemons, room, peers: [] });
  }
}
