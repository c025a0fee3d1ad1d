// What a worker keeps of a cluster from one snapshot to the next, so that a change costs little more than finding it.
import { isDeepStrictEqual } from 'node:util';
import type { NodeFact, PodFact, TableName, WorkloadFact } from '../../protocol/cluster/facts.ts';
import type { PodShape } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { DRAIN_TAINT, MARK_TAINT } from '../../protocol/names.ts';
import type { Market } from '../market/market.ts';
import { isClosing } from '../rules/controls/jobs.ts';
import type { Machine } from '../rules/machines.ts';
import { Cluster, specOf } from '../simulator/cluster.ts';
import type { NodeSpec, PodClass, SimNode, SimPod } from '../simulator/model.ts';
import { keysOfShape } from '../simulator/placement.ts';
import { TableChanges } from './table-changes.ts';

/** Pod classes and their rules are compiled from these, so a change to one means starting again. */
const COMPILED: TableName[] = ['services', 'namespaces', 'volumeClaims', 'volumes', 'storageClasses', 'policy'];
/** A change to these says nothing about what can be bought, unless it shows in a node's spec. */
const NO_MARKET_NEWS: TableName[] = ['nodes', 'claims', 'pdbs', 'workloads', 'departures'];
/** The simulator never reuses a node's id. */
const MOST_RETIRED = 256;

export const isOurs = ({ key }: { key: string }) => key === MARK_TAINT || key === DRAIN_TAINT;

const compiledPart = (fact: WorkloadFact | undefined) => fact && [fact.selector, fact.template, fact.daemon];

type Seat = { fact: NodeFact; initialized: boolean; spec: NodeSpec; sim: SimNode };

/** The nodes, closed and without ebb's taints, and the pods on them. A `World` stands on it, and is undone before the next. */
export class Footing {
  readonly cluster: Cluster;
  /** Kept for as long as nothing changes that it was made from. */
  market: Market | undefined;
  /** Pods that are on none of these nodes. */
  loose: PodFact[] = [];
  terminating: PodFact[] = [];
  readonly #changes: TableChanges;
  readonly #seats = new Map<string, Seat>();
  readonly #pods = new Map<string, SimPod>();

  /** Returns `previous` brought up to date, if it can be. `machines` have nodes, and pods may also have `otherShapes`. */
  static of(state: ClusterState, machines: Machine[], otherShapes: PodShape[], previous?: Footing): Footing {
    if (previous && previous.#suits(state, otherShapes) && previous.#load(machines) && !previous.#outlives(otherShapes))
      return previous;
    const footing = new Footing(state, otherShapes);
    footing.#load(machines);
    return footing;
  }

  private constructor(state: ClusterState, otherShapes: PodShape[]) {
    this.cluster = new Cluster(state, otherShapes);
    this.#changes = new TableChanges(state);
  }

  node(name: string): SimNode | undefined {
    return this.#seats.get(name)?.sim;
  }

  pod(key: string): SimPod | undefined {
    return this.#pods.get(key);
  }

  #suits(state: ClusterState, otherShapes: PodShape[]): boolean {
    const { cluster } = this;
    if (cluster.state !== state || cluster.nodes.length > 2 * this.#seats.size + MOST_RETIRED) return false;
    const { tables, workloads } = this.#changes.take();
    if (tables.some((table) => !NO_MARKET_NEWS.includes(table))) this.market = undefined;
    const leavesClasses = ({ key, old, now }: (typeof workloads)[number]) =>
      (!(old ?? now)!.daemon && cluster.classes.ownedBy(key).length === 0) ||
      isDeepStrictEqual(compiledPart(old), compiledPart(now));
    return (
      !tables.some((table) => COMPILED.includes(table)) &&
      workloads.every(leavesClasses) &&
      otherShapes.every((shape) => cluster.classes.equalTo(shape))
    );
  }

  /** Returns false, half done, if the pods' classes are no longer the right ones. */
  #load(machines: Machine[]): boolean {
    this.cluster.rewind();
    this.#seatNodes(machines);
    return this.#seatPods();
  }

  /** Whether it tells nodes apart by a label or a resource that only pods which have gone cared about. */
  #outlives(otherShapes: PodShape[]): boolean {
    const { classes } = this.cluster;
    const unseated = new Set([
      ...this.loose.map(({ shape }) => classes.of(shape)),
      ...otherShapes.map((shape) => classes.equalTo(shape)),
    ]);
    const isInUse = (cls: PodClass) => cls.pods.length > 0 || cls.shape.role === 'daemon' || unseated.has(cls);
    const concernsOf = ({ shape }: PodClass) => [
      ...keysOfShape(shape),
      ...Object.keys({ ...shape.requests, ...classes.ownerOf(shape)?.template.requests }),
    ];
    const orphaned = new Set(classes.all.filter((cls) => !isInUse(cls)).flatMap(concernsOf));
    for (const cls of classes.all) {
      if (orphaned.size === 0) break;
      if (isInUse(cls)) for (const concern of concernsOf(cls)) orphaned.delete(concern);
    }
    return orphaned.size > 0;
  }

  #seatNodes(machines: Machine[]): void {
    const { cluster } = this;
    const unseen = new Set(this.#seats.keys());
    for (const { name, node, initialized } of machines) {
      const [seat, fact] = [this.#seats.get(name), node!];
      unseen.delete(name);
      const attachLimits = cluster.state.tables.attachLimits.get(name);
      if (seat?.fact === fact && seat.initialized === initialized && seat.spec.attachLimits === attachLimits) continue;
      const spec = specOf(fact, cluster.state);
      spec.taints = spec.taints.filter((taint) => !isOurs(taint) || isClosing(taint));
      if (seat?.initialized === initialized && isDeepStrictEqual(seat.spec, spec)) {
        Object.assign(seat, { fact, spec });
        continue;
      }
      if (seat) cluster.retire(seat.sim);
      const sim = cluster.addNode(spec);
      cluster.close(sim);
      this.#seats.set(name, { fact, initialized, spec, sim });
      this.market = undefined;
    }
    for (const name of unseen) {
      cluster.retire(this.#seats.get(name)!.sim);
      this.#seats.delete(name);
      this.market = undefined;
    }
  }

  #seatPods(): boolean {
    const { cluster } = this;
    const { pods } = cluster.state;
    const dropped: SimPod[] = [];
    [this.loose, this.terminating] = [[], []];
    for (const fact of pods.values()) {
      const known = this.#pods.get(fact.key);
      if (fact.terminating) this.terminating.push(fact);
      if (known?.fact === fact && known.node) continue;
      if (!cluster.classes.of(fact.shape)) return false;
      if (known) dropped.push(known);
      const node = this.node(fact.node);
      if (node) {
        const pod = cluster.addPod(fact.key, fact.shape, fact);
        cluster.bind(pod, node, pod.cls.running);
        this.#pods.set(fact.key, pod);
      } else {
        this.#pods.delete(fact.key);
        this.loose.push(fact);
      }
    }
    if (this.#pods.size + this.loose.length > pods.size) {
      for (const [key, pod] of this.#pods) if (!pods.has(key) && this.#pods.delete(key)) dropped.push(pod);
    }
    for (const pod of dropped) cluster.forget(pod);
    // A DaemonSet is known by its class too, and would still be expected on new nodes.
    return !dropped.some(({ cls }) => cls.shape.role === 'daemon' && cls.pods.length === 0);
  }
}
