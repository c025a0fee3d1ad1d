// One snapshot, loaded into the simulator together with what ebb knows beyond scheduling: pools, prices and commands.
import type { PoolFact } from '../../protocol/cluster/facts.ts';
import type { PodShape, Resources } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import type { Launch } from '../../protocol/command.ts';
import { DRAIN_TAINT, HOSTNAME, MARK_TAINT } from '../../protocol/names.ts';
import { compareText } from '../../protocol/selectors.ts';
import { Market, type Offer } from '../market/market.ts';
import { labelsOf, PriceList } from '../market/price-list.ts';
import { Places } from '../rules/budgets.ts';
import { isBeingDrained, machinesOf, type Machine } from '../rules/machines.ts';
import { isRestarting } from '../rules/vetoes.ts';
import { Cluster, specOf } from '../simulator/cluster.ts';
import type { NodeSpec, SimNode, SimPod } from '../simulator/model.ts';
import type { Site } from '../simulator/placement.ts';
import { Scheduler } from '../simulator/scheduler.ts';
import type { Situation } from '../tasks.ts';
import { daemonLookup, daemonSetOf } from './daemons.ts';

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

const isOurs = ({ key }: { key: string }) => key === MARK_TAINT || key === DRAIN_TAINT;

/**
 * As built, draining nodes are tainted, marks are not, and only nodes that nothing has a claim on are open: the Ready
 * ones that are not marked, leaving or held for a command. Unbound pods are not placed yet. Tasks undo all that they change.
 */
export class World {
  readonly state: ClusterState;
  readonly cluster: Cluster;
  readonly scheduler: Scheduler;
  readonly machines: Machine[];
  readonly prices: PriceList;
  /** By simulator id. */
  readonly hosts: Host[] = [];
  /** Pending pods, and the successors that evicted pods are still owed, in the order that the scheduler takes them. */
  readonly unbound: SimPod[] = [];
  /** Claims with no node yet that are not ebb's. They count only towards limits. */
  readonly booting: Machine[] = [];
  readonly situation: Situation;
  readonly #byName = new Map<string, Host>();
  #market: Market | undefined;
  #daemons: ((site: Site) => PodShape[]) | undefined;

  constructor(state: ClusterState, situation: Situation) {
    const { records, evicted = [] } = situation.recent ?? {};
    [this.state, this.situation] = [state, situation];
    this.machines = machinesOf(state, records);
    this.cluster = new Cluster(
      state,
      evicted.map(({ shape }) => shape),
    );
    this.scheduler = new Scheduler(this.cluster);
    this.prices = new PriceList(state, this.machines, situation.mode);
    this.#addMachines();
    this.#addPods(new Set(evicted.map(({ uid }) => uid)));
    for (const pod of evicted) this.#awaitSuccessor(pod);
    this.unbound.sort((a, b) => b.cls.shape.priority - a.cls.shape.priority || compareText(a.key, b.key));
    for (const host of this.hosts) {
      const startedAt = host.machine?.claim ? (host.machine.claim.initializedAt ?? Infinity) : -Infinity;
      if (!host.machine || situation.now - startedAt < DAEMONS_ARRIVE_MS) this.#addMissingDaemons(host.sim);
    }
  }

  get market(): Market {
    return (this.#market ??= new Market(this.cluster, this.machines, this.prices, this.situation, (site) =>
      this.#daemonsOn(site),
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
    return this.hosts[node.id]!;
  }

  /** Adds a node that exists only in the simulator, open and with its daemons. */
  launch(offer: Offer, name: string): Host {
    const host = this.#addOffer(offer, name, undefined, undefined);
    this.#addMissingDaemons(host.sim);
    return host;
  }

  #add(spec: NodeSpec, about: Omit<Host, 'sim'>): Host {
    const host = { sim: this.cluster.addNode(spec), ...about };
    this.hosts.push(host);
    this.#byName.set(spec.name, host);
    this.cluster.onRollback(() => this.#byName.delete(this.hosts.pop()!.sim.name));
    return host;
  }

  #addOffer(offer: Offer, name: string, machine: Machine | undefined, launchedFor: string | undefined): Host {
    const { pool, price, capacity, taints, attachLimits } = offer;
    const labels = { ...offer.labels, [HOSTNAME]: name, ...(machine && labelsOf(machine)) };
    const allocatable = machine?.claim?.allocatable.cpu ? machine.claim.allocatable : offer.allocatable;
    return this.#add(
      { name, labels, taints, allocatable, attachLimits, images: [] },
      { machine, pool, price, capacity, launchedFor, sound: true, marked: false },
    );
  }

  #addMachines(): void {
    const awaited = new Map<string, { launch: Launch; command: string; due: boolean }>();
    for (const { record } of this.machines) {
      for (const launch of record?.launch ?? [])
        awaited.set(launch.name, { launch, command: record!.id, due: record!.phase === 'waiting' });
    }
    const expect = (name: string, machine?: Machine) => {
      const { launch, command } = awaited.get(name)!;
      const offer = this.market.expected(launch);
      if (offer) this.cluster.close(this.#addOffer(offer, machine?.name ?? name, machine, command).sim);
    };
    for (const machine of this.machines) {
      const { node, claim, pool, deleting, initialized, record } = machine;
      const launchedFor = claim && awaited.get(claim.name)?.command;
      if (claim && launchedFor && !initialized && !deleting) expect(claim.name, machine);
      else if (!node) this.booting.push(machine);
      else {
        const spec = specOf(node, this.state);
        const host = this.#add(
          {
            ...spec,
            taints: [...spec.taints.filter((taint) => !isOurs(taint)), ...(isBeingDrained(machine) ? [DRAINING] : [])],
          },
          {
            machine,
            pool,
            launchedFor,
            price: this.prices.priceOf(pool, node.labels),
            capacity: claim?.capacity.cpu ? claim.capacity : node.capacity,
            sound: node.ready && initialized && !deleting && node.record !== 'unreadable',
            marked: node.taints.some(isOurs),
          },
        );
        if (!host.sound || host.marked || record) this.cluster.close(host.sim);
      }
      if (claim) awaited.delete(claim.name);
    }
    for (const [name, { due }] of awaited) if (due) expect(name);
  }

  #addPods(evicted: Set<string>): void {
    const { cluster } = this;
    for (const fact of this.state.pods.values()) {
      const { key, shape, node } = fact;
      const terminating = fact.terminating || (evicted.size > 0 && evicted.has(fact.uid));
      const host = this.#byName.get(node);
      if (host) {
        const pod = cluster.addPod(key, shape, fact, terminating);
        cluster.bind(pod, host.sim, pod.cls.running);
        if (isRestarting(fact, this.state) && !evicted.has(fact.uid)) this.#awaitSuccessor(fact);
      } else if (!fact.bound && !terminating && shape.role === 'workload' && !shape.unforecastable) {
        this.unbound.push(cluster.addPod(key, shape, fact));
      }
    }
  }

  #awaitSuccessor({ key, shape }: { key: string; shape: PodShape }): void {
    this.unbound.push(this.cluster.addPod(`${key} (successor)`, shape));
  }

  #daemonsOn(site: Site): PodShape[] {
    return (this.#daemons ??= daemonLookup(this.cluster))(site);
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
