// One snapshot, loaded into the simulator together with what ebb knows beyond scheduling: pools, prices and commands.
import type { PodFact, PoolFact } from '../../protocol/cluster/facts.ts';
import type { PodShape, Resources } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import type { Launch } from '../../protocol/command.ts';
import { DRAIN_TAINT, HOSTNAME } from '../../protocol/names.ts';
import { compareText } from '../../protocol/selectors.ts';
import { Market, type Offer } from '../market/market.ts';
import { labelsOf, PriceList } from '../market/price-list.ts';
import { Places } from '../rules/budgets.ts';
import { isBeingDrained, machinesOf, type Machine } from '../rules/machines.ts';
import { isRestarting } from '../rules/vetoes.ts';
import type { Cluster } from '../simulator/cluster.ts';
import type { SimNode, SimPod } from '../simulator/model.ts';
import type { Site } from '../simulator/placement.ts';
import { Scheduler } from '../simulator/scheduler.ts';
import type { Recent, Situation } from '../tasks.ts';
import { daemonLookup, daemonSetOf } from './daemons.ts';
import { Footing, isOurs } from './footing.ts';

/** A node in the simulator, with what it is outside it. */
export type Host = {
  readonly sim: SimNode;
  /** Absent for a node that exists only in a plan. */
  readonly machine: Machine | undefined;
  readonly pool: PoolFact | undefined;
  readonly price: number | null;
  /** What it counts for in its pool's limits. */
  readonly capacity: Resources;
  /** It takes pods, or will once it has booted, as far as ebb's own taints allow. */
  readonly sound: boolean;
  readonly marked: boolean;
  /** The command in flight that launched it. */
  readonly launchedFor: string | undefined;
};

/** Within this long of starting, a node may still be waiting for some of its daemons. */
const DAEMONS_ARRIVE_MS = 120_000;

export const DRAINING = { key: DRAIN_TAINT, value: '', effect: 'NoSchedule' };

type Awaited = Map<string, { launch: Launch; command: string; due: boolean }>;

/** The launches of the commands in flight, by the name of their claim. */
function awaitedBy(machines: readonly Machine[]): Awaited {
  const awaited: Awaited = new Map();
  for (const { record } of machines) {
    for (const launch of record?.launch ?? [])
      awaited.set(launch.name, { launch, command: record!.id, due: record!.phase === 'waiting' });
  }
  return awaited;
}

/** Until a replacement is up, what was ordered says more about it than its node does. */
const isExpected = ({ claim, initialized, deleting }: Machine, awaited: Awaited) =>
  claim !== undefined && awaited.has(claim.name) && !initialized && !deleting;

/**
 * As built, draining nodes are tainted, marks are not, and only nodes that nothing has a claim on are open: the Ready
 * ones that are not marked, leaving or held for a command. Unbound pods are not placed yet. Tasks undo all that they change.
 */
export class World {
  readonly state: ClusterState;
  readonly footing: Footing;
  readonly cluster: Cluster;
  readonly scheduler: Scheduler;
  readonly machines: Machine[];
  readonly prices: PriceList;
  readonly hosts: Host[] = [];
  /** Pending pods, and the successors that evicted pods are still owed, in the order that the scheduler takes them. */
  readonly unbound: SimPod[] = [];
  /** Claims with no node yet that are not ebb's. They count only towards limits. */
  readonly booting: Machine[] = [];
  readonly situation: Situation;
  readonly #byName = new Map<string, Host>();
  readonly #byId: Host[] = [];
  readonly #daemonsOn: (site: Site) => PodShape[];

  /** `previous` is the footing of an earlier world of this cluster, which is of no use afterwards. */
  constructor(state: ClusterState, situation: Situation, previous?: Footing) {
    const { records, evicted = [] } = situation.recent ?? {};
    [this.state, this.situation] = [state, situation];
    this.machines = machinesOf(state, records);
    const awaited = awaitedBy(this.machines);
    const real = this.machines.filter((machine) => machine.node && !isExpected(machine, awaited));
    const shapes = evicted.map(({ shape }) => shape);
    this.footing = Footing.of(state, real, shapes, previous);
    if (!this.footing.market?.holdsIn(situation)) this.footing.market = undefined;
    this.cluster = this.footing.cluster;
    this.cluster.checkpoint();
    this.scheduler = new Scheduler(this.cluster);
    this.prices = new PriceList(state, this.machines, situation.mode);
    this.#daemonsOn = daemonLookup(this.cluster);
    this.#addMachines(awaited);
    this.#addPods(evicted);
    this.unbound.sort((a, b) => b.cls.shape.priority - a.cls.shape.priority || compareText(a.key, b.key));
    for (const host of this.hosts) {
      const startedAt = host.machine?.claim ? (host.machine.claim.initializedAt ?? Infinity) : -Infinity;
      if (!host.machine || situation.now - startedAt < DAEMONS_ARRIVE_MS) this.#addMissingDaemons(host.sim);
    }
  }

  get market(): Market {
    return (this.footing.market ??= new Market(
      this.cluster,
      this.machines,
      this.prices,
      this.situation,
      this.#daemonsOn,
    ));
  }

  named(name: string): Host | undefined {
    return this.#byName.get(name);
  }

  /** A ledger to take places from. */
  places(): Places {
    const isEmpty = ({ name }: Machine) => !this.named(name)?.sim.pods.some(({ movable }) => movable);
    return new Places(this.machines, this.situation.now, isEmpty);
  }

  hostOf(node: SimNode): Host {
    return this.#byId[node.id]!;
  }

  /** Adds a node that exists only in the simulator, open and with its daemons. */
  launch(offer: Offer, name: string): Host {
    const host = this.#addOffer(offer, name, undefined, undefined);
    this.#addMissingDaemons(host.sim);
    return host;
  }

  #add(host: Host): Host {
    this.hosts.push((this.#byId[host.sim.id] = host));
    this.#byName.set(host.sim.name, host);
    return host;
  }

  #addOffer(offer: Offer, name: string, machine: Machine | undefined, launchedFor: string | undefined): Host {
    const { pool, price, capacity, taints, attachLimits } = offer;
    const labels = { ...offer.labels, [HOSTNAME]: name, ...(machine && labelsOf(machine)) };
    const allocatable = machine?.claim?.allocatable.cpu ? machine.claim.allocatable : offer.allocatable;
    const sim = this.cluster.addNode({ name, labels, taints, allocatable, attachLimits, images: [] });
    this.cluster.onRollback(() => this.#byName.delete(this.hosts.pop()!.sim.name));
    return this.#add({ sim, machine, pool, price, capacity, launchedFor, sound: true, marked: false });
  }

  #addMachines(awaited: Awaited): void {
    const expect = (name: string, machine?: Machine) => {
      const { launch, command } = awaited.get(name)!;
      const offer = this.market.expected(launch);
      if (offer) this.cluster.close(this.#addOffer(offer, machine?.name ?? name, machine, command).sim);
    };
    for (const machine of this.machines) {
      const { name, node, claim, pool, deleting, initialized, record } = machine;
      if (isExpected(machine, awaited)) expect(claim!.name, machine);
      else if (!node) this.booting.push(machine);
      else {
        const { sim, sound, marked } = this.#add({
          sim: this.footing.node(name)!,
          machine,
          pool,
          price: this.prices.priceOf(pool, node.labels),
          capacity: claim?.capacity.cpu ? claim.capacity : node.capacity,
          launchedFor: claim && awaited.get(claim.name)?.command,
          sound: node.ready && initialized && !deleting && node.record !== 'unreadable',
          marked: node.taints.some(isOurs),
        });
        if (isBeingDrained(machine)) this.cluster.taint(sim, DRAINING);
        if (sound && !marked && !record) this.cluster.reopen(sim);
      }
      if (claim) awaited.delete(claim.name);
    }
    for (const [name, { due }] of awaited) if (due) expect(name);
  }

  #addPods(evicted: Recent['evicted']): void {
    const { cluster, footing } = this;
    const isEvicted = new Set(evicted.map(({ uid }) => uid));
    const seat = (fact: PodFact, node: SimNode) => {
      const pod = cluster.addPod(fact.key, fact.shape, fact, fact.terminating || isEvicted.has(fact.uid));
      cluster.bind(pod, node, pod.cls.running);
    };
    for (const fact of footing.loose) {
      const [host, { key, shape, bound, terminating, uid }] = [this.named(fact.node), fact];
      if (host) seat(fact, host.sim);
      else if (!bound && !terminating && !isEvicted.has(uid) && shape.role === 'workload' && !shape.unforecastable)
        this.unbound.push(cluster.addPod(key, shape, fact));
    }
    for (const fact of footing.terminating) {
      if (this.named(fact.node) && isRestarting(fact, this.state) && !isEvicted.has(fact.uid))
        this.#awaitSuccessor(fact.key, fact.shape);
    }
    for (const { key, uid, shape } of evicted) {
      const shown = footing.pod(key);
      const node = shown?.fact!.uid === uid && !shown.terminating && shown.node;
      if (node) cluster.unbind(shown);
      if (node) seat(shown.fact!, node);
      this.#awaitSuccessor(key, cluster.classes.equalTo(shape)!.shape);
    }
  }

  #awaitSuccessor(key: string, shape: PodShape): void {
    this.unbound.push(this.cluster.addPod(`${key} (successor)`, shape));
  }

  #addMissingDaemons(node: SimNode): void {
    const running = new Set(
      node.pods.filter(({ cls }) => cls.shape.role === 'daemon').map(({ cls }) => daemonSetOf(cls.shape)),
    );
    for (const shape of this.#daemonsOn(node)) {
      if (running.has(daemonSetOf(shape))) continue;
      const pod = this.cluster.addPod(daemonSetOf(shape), shape);
      this.cluster.bind(pod, node, pod.cls.successor);
    }
  }
}
