// A cluster that can be changed and changed back. Trying something costs what it moves, never a copy.
import type { NodeFact, PodFact } from '../../protocol/cluster/facts.ts';
import type { PodShape, Taint } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { CORDON_TAINT } from '../../protocol/names.ts';
import { Classes } from './classes.ts';
import { Counter, Topology, type Scope } from './counters.ts';
import type { Demand, NodeSpec, PodClass, SimNode, SimPod } from './model.ts';
import { OpenNodes } from './open-nodes.ts';
import { Placements, type Placement } from './placement.ts';

export function specOf(node: NodeFact, state: ClusterState): NodeSpec {
  const { name, labels, taints, allocatable, images } = node;
  const cordon =
    node.cordoned && !taints.some(({ key }) => key === CORDON_TAINT)
      ? [{ key: CORDON_TAINT, value: '', effect: 'NoSchedule' }]
      : [];
  return {
    name,
    labels,
    taints: [...taints, ...cordon],
    allocatable,
    images,
    attachLimits: state.tables.attachLimits.get(name),
  };
}

export class Cluster {
  readonly state: ClusterState;
  readonly classes: Classes;
  readonly placements: Placements;
  /** By id, those since removed included. */
  readonly nodes: SimNode[] = [];
  readonly openNodes = new OpenNodes();
  /** The acceptable destinations. */
  readonly open: readonly SimNode[] = this.openNodes.list;
  /** Rises with every change. */
  version = 0;
  /** Rises with every change that can free resources on an acceptable node. */
  roomVersion = 0;
  /** Rises when a node with images comes or goes. */
  imagesVersion = 0;

  readonly #topologies = new Map<string, Topology>();
  readonly #counters = new Map<string, Counter>();
  #countsFollowTaints = false;
  /** What is done before the first checkpoint cannot be undone, and so costs no log. */
  #undo: (() => void)[] | undefined;

  /** Starts with no nodes. Pods may have the shapes of the state's pods and DaemonSets, or one of `otherShapes`. */
  constructor(state: ClusterState, otherShapes: Iterable<PodShape> = []) {
    const shapes = new Set<PodShape>();
    for (const { shape } of state.pods.values()) shapes.add(shape);
    for (const { daemon } of state.tables.workloads.values()) if (daemon) shapes.add(daemon);
    for (const shape of otherShapes) shapes.add(shape);
    this.state = state;
    this.classes = new Classes(state, shapes);
    this.placements = new Placements(state, shapes);
  }

  checkpoint(): number {
    return (this.#undo ??= []).length;
  }

  rollback(checkpoint: number): void {
    while (this.#undo && this.#undo.length > checkpoint) this.#undo.pop()!();
    this.version++;
    this.roomVersion++;
  }

  /** Undoes all since the first checkpoint. What is done next is for good, until there is another. */
  rewind(): void {
    this.rollback(0);
    this.#undo = undefined;
  }

  /** Runs `work` and undoes all that it did. */
  tentatively<Result>(work: () => Result): Result {
    const checkpoint = this.checkpoint();
    try {
      return work();
    } finally {
      this.rollback(checkpoint);
    }
  }

  /** Lets a caller's own books be rolled back with the cluster. */
  onRollback(undo: () => void): void {
    this.#undo?.push(undo);
  }

  placementOf(cls: PodClass): Placement {
    return (cls.placement ??= this.placements.of(cls.shape));
  }

  /** The pod starts unbound. */
  addPod(key: string, shape: PodShape, fact?: PodFact, terminating = fact?.terminating ?? false): SimPod {
    const cls = this.classes.of(shape);
    const movable = shape.role === 'workload' && !terminating;
    const pod: SimPod = { key, cls, fact, terminating, movable, node: undefined, demand: cls.running };
    cls.pods.push(pod);
    this.#undo?.push(() => cls.pods.pop());
    return pod;
  }

  /** Only after `rewind`. */
  forget(pod: SimPod): void {
    this.unbind(pod);
    pod.cls.pods.splice(pod.cls.pods.indexOf(pod), 1);
  }

  /** Only after `rewind`. Unlike a node that a plan removes, it takes its images along. */
  retire(node: SimNode): void {
    this.removeNode(node);
    if (node.images.length > 0) this.imagesVersion++;
    node.images = [];
  }

  /** The node starts as an acceptable destination. */
  addNode({ name, labels, taints, attachLimits, images, ...spec }: NodeSpec): SimNode {
    const allocatable = this.classes.toColumns(spec.allocatable);
    const node: SimNode = {
      id: this.nodes.length,
      name,
      labels,
      taints,
      attachLimits,
      images,
      allocatable,
      free: [...allocatable],
      pods: [],
      scoredCpu: 0,
      scoredMemory: 0,
      kind: this.placements.kindOf({ labels, taints }),
      present: true,
      openAt: -1,
    };
    this.nodes.push(node);
    if (images.length > 0) this.imagesVersion++;
    for (const topology of this.#topologies.values()) topology.meet(node);
    this.#undo?.push(() => {
      for (const topology of this.#topologies.values()) topology.unmeet(node);
      this.nodes.pop();
    });
    this.reopen(node);
    return node;
  }

  /** Whatever still runs there goes with it. */
  removeNode(node: SimNode): void {
    this.close(node);
    while (node.pods.length > 0) this.unbind(node.pods.at(-1)!);
    this.#alter(node, { present: false, taints: node.taints, kind: node.kind });
  }

  taint(node: SimNode, taint: Taint): void {
    const taints = [...node.taints, taint];
    this.#alter(node, { present: node.present, taints, kind: this.placements.kindOnceTainted(node, taint) });
  }

  #alter(node: SimNode, change: Pick<SimNode, 'present' | 'taints' | 'kind'>): void {
    const apply = ({ present, taints, kind }: typeof change) => {
      const recounted = this.#countsFollowTaints ? node.pods : [];
      for (const pod of recounted) this.#count(pod, node, -1);
      [node.present, node.taints, node.kind] = [present, taints, kind];
      for (const pod of recounted) this.#count(pod, node, 1);
    };
    const before = { present: node.present, taints: node.taints, kind: node.kind };
    apply(change);
    this.version++;
    this.#undo?.push(() => apply(before));
  }

  /** Stops choosing the node as a destination. The scheduler's filters still see it. */
  close(node: SimNode): void {
    if (node.openAt < 0) return;
    const at = this.openNodes.delete(node);
    this.#undo?.push(() => this.openNodes.add(node, at));
  }

  reopen(node: SimNode): void {
    if (node.openAt >= 0) return;
    this.openNodes.add(node);
    this.version++;
    this.roomVersion++;
    this.#undo?.push(() => this.openNodes.delete(node));
  }

  bind(pod: SimPod, node: SimNode, demand: Demand): void {
    pod.demand = demand;
    node.pods.push(pod);
    this.#charge(pod, node, 1);
    this.#undo?.push(() => this.#charge(node.pods.pop()!, node, -1));
  }

  unbind(pod: SimPod): void {
    const { node, demand } = pod;
    if (!node) return;
    const at = node.pods.lastIndexOf(pod);
    node.pods.splice(at, 1);
    this.#charge(pod, node, -1);
    if (node.openAt >= 0) this.roomVersion++;
    this.#undo?.push(() => {
      pod.demand = demand;
      node.pods.splice(at, 0, pod);
      this.#charge(pod, node, 1);
    });
  }

  #charge(pod: SimPod, node: SimNode, sign: 1 | -1): void {
    const { amounts, scoredCpu, scoredMemory } = pod.demand;
    for (let column = 0; column < amounts.length; column++) node.free[column]! -= sign * amounts[column]!;
    this.openNodes.update(node);
    node.scoredCpu += sign * scoredCpu;
    node.scoredMemory += sign * scoredMemory;
    pod.node = sign > 0 ? node : undefined;
    this.#count(pod, node, sign);
    this.version++;
  }

  #count(pod: SimPod, node: SimNode, by: number): void {
    for (const counter of pod.cls.counters) counter.count(pod, node, by);
  }

  topology(key: string): Topology {
    let topology = this.#topologies.get(key);
    if (!topology) {
      this.#topologies.set(key, (topology = new Topology(key)));
      for (const node of this.nodes) topology.meet(node);
    }
    return topology;
  }

  /** Callers that give the same `id` share one counter, which is kept current from then on. */
  counter(id: string, key: string, counted: () => PodClass[], scope?: Scope): Counter {
    let counter = this.#counters.get(id);
    if (!counter) {
      this.#counters.set(id, (counter = new Counter(this.topology(key), scope)));
      if (scope?.honoursTaints) this.#countsFollowTaints = true;
      for (const cls of counted()) {
        cls.counters.push(counter);
        for (const pod of cls.pods) if (pod.node) counter.count(pod, pod.node, 1);
      }
    }
    return counter;
  }
}
