import type { PodFact } from '../../protocol/cluster/facts.ts';
import type { Owner } from '../../protocol/cluster/scheduling.ts';
import type { Change, ClusterState } from '../../protocol/cluster/state.ts';

class Groups<Item> {
  readonly #groups = new Map<string, Set<Item>>();

  of(key: string): Item[] {
    return [...(this.#groups.get(key) ?? [])];
  }

  get keys(): string[] {
    return [...this.#groups.keys()];
  }

  add(key: string, item: Item): void {
    this.#groups.set(key, (this.#groups.get(key) ?? new Set<Item>()).add(item));
  }

  delete(key: string, item: Item): void {
    const group = this.#groups.get(key);
    if (group?.delete(item) && group.size === 0) this.#groups.delete(key);
  }
}

type Controller = { uid: string; owner?: Owner; replicas?: number };

/** Pods by node and by workload, kept up change by change: a pass of the loop must not scan the cluster's pods. */
export class PodIndex {
  readonly surging = new Set<PodFact>();
  readonly #pods = new Map<string, PodFact>();
  readonly #byNode = new Groups<PodFact>();
  readonly #byController = new Groups<PodFact>();
  readonly #controllersByKey = new Map<string, Controller>();
  readonly #controllers = new Map<string, Controller>();
  readonly #byWorkload = new Groups<Controller>();

  constructor(state: ClusterState) {
    for (const change of state.contents()) this.apply(change);
  }

  apply(change: Change): void {
    if (change.table === 'pods') this.#setPod(change.key, change.fact);
    else if (change.table === 'workloads') this.#setController(change.key, change.fact);
  }

  /** The names that pods give as their node, which is empty for a pending pod. */
  get nodes(): string[] {
    return this.#byNode.keys;
  }

  /** Bound or nominated. */
  on(node: string): PodFact[] {
    return this.#byNode.of(node);
  }

  /** The UID of what scales the pod: a Deployment rather than its ReplicaSet. */
  workloadOf({ shape: { owner }, uid }: PodFact): string {
    if (!owner) return uid;
    return (owner.kind === 'ReplicaSet' && this.#controllers.get(owner.uid)?.owner?.uid) || owner.uid;
  }

  podsOf(workload: string): PodFact[] {
    const controllers = new Set([workload, ...this.#byWorkload.of(workload).map(({ uid }) => uid)]);
    return [...controllers].flatMap((uid) => this.#byController.of(uid));
  }

  replicasOf(workload: string): number | undefined {
    const own = this.#controllers.get(workload);
    const counts = (own ? [own] : this.#byWorkload.of(workload)).flatMap(({ replicas }) => replicas ?? []);
    return counts.length > 0 ? counts.reduce((a, b) => a + b) : undefined;
  }

  #setPod(key: string, pod: PodFact | undefined): void {
    const old = this.#pods.get(key);
    if (old) {
      this.#pods.delete(key);
      this.surging.delete(old);
      this.#byNode.delete(old.node, old);
      this.#byController.delete(old.shape.owner?.uid ?? '', old);
    }
    if (pod) {
      this.#pods.set(key, pod);
      if (pod.surging) this.surging.add(pod);
      this.#byNode.add(pod.node, pod);
      this.#byController.add(pod.shape.owner?.uid ?? '', pod);
    }
  }

  #setController(key: string, controller: Controller | undefined): void {
    const old = this.#controllersByKey.get(key);
    if (old) {
      this.#controllersByKey.delete(key);
      this.#controllers.delete(old.uid);
      this.#byWorkload.delete(old.owner?.uid ?? '', old);
    }
    if (controller) {
      this.#controllersByKey.set(key, controller);
      this.#controllers.set(controller.uid, controller);
      this.#byWorkload.add(controller.owner?.uid ?? '', controller);
    }
  }
}
