// A scheduler that shares no code with ebb's simulator. Like the real one, it binds a moment after it decides.
import { ZONE } from '../../../protocol/names.ts';
import { isDeleting, matches, nameOf, taintsOf } from './read.ts';

const millicores = (cpu) => (cpu.endsWith('m') ? parseInt(cpu) : 1000 * Number(cpu));
/** CPU is the only resource that runs short here. */
export const cpuOf = (pod) => millicores(pod.spec.containers[0].resources.requests.cpu);
const termsOf = (pod, kind) => pod.spec.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution ?? [];

/** The zone that a selector or a volume holds the pod to, if any. */
export function zoneOf(store, pod) {
  const volume = store.find('persistentvolumes', pod.spec.volumes?.[0]?.persistentVolumeClaim.claimName);
  return (
    volume?.spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].values[0] ??
    pod.spec.nodeSelector?.[ZONE]
  );
}

export class Scheduler {
  /** Pods that found no node at the last attempt, by UID. */
  readonly unschedulable = new Set();
  readonly #assumed = new Map();
  readonly #cluster;

  constructor(cluster) {
    this.#cluster = cluster;
  }

  run() {
    const { store, clock, dice, settings } = this.#cluster;
    this.unschedulable.clear();
    for (const pod of store.all('pods')) {
      const { name, uid } = pod.metadata;
      if (pod.spec.nodeName || this.#assumed.has(uid)) continue;
      const node = this.#choose(pod);
      if (!node) {
        this.unschedulable.add(uid);
        continue;
      }
      this.#assumed.set(uid, nameOf(node));
      clock.after(dice.between(5, settings.mostBindMs), () => {
        this.#assumed.delete(uid);
        if (store.find('pods', name)?.metadata.uid === uid) store.update(pod, { spec: { nodeName: nameOf(node) } });
      });
    }
  }

  /** A pod that has found no node for so long. */
  longPending(ms) {
    const { store, waited } = this.#cluster;
    return store.all('pods').find((pod) => this.unschedulable.has(pod.metadata.uid) && waited(pod, 'provision', ms));
  }

  /** The nodes that pass every filter, each with the CPU that it would have left. */
  feasible(pod) {
    const { store } = this.#cluster;
    const nodes = store.all('nodes');
    const placed = store.all('pods').flatMap((other) => {
      const node = store.find('nodes', other.spec.nodeName ?? this.#assumed.get(other.metadata.uid));
      return node ? [{ other, node }] : [];
    });
    const near = (node, key) => placed.filter((one) => one.node.metadata.labels[key] === node.metadata.labels[key]);
    const finds = (node, { topologyKey, labelSelector }) =>
      near(node, topologyKey).filter(({ other }) => matches(labelSelector, other));
    const spreads = (node, constraint) => {
      const count = (one) => finds(one, constraint).filter(({ other }) => !isDeleting(other)).length;
      return count(node) + 1 - Math.min(...nodes.map(count)) <= constraint.maxSkew;
    };
    return nodes
      .map((node) => {
        const used = placed.reduce((sum, one) => sum + (one.node === node ? cpuOf(one.other) : 0), cpuOf(pod));
        const size = millicores(node.status.allocatable.cpu);
        return { node, left: (size - used) / size };
      })
      .filter(
        ({ node, left }) =>
          left >= 0 &&
          taintsOf(node).every(({ effect }) => effect === 'PreferNoSchedule') &&
          [undefined, node.metadata.labels[ZONE]].includes(zoneOf(store, pod)) &&
          termsOf(pod, 'podAffinity').every((term) => finds(node, term).length > 0) &&
          termsOf(pod, 'podAntiAffinity').every((term) => finds(node, term).length === 0) &&
          (pod.spec.topologySpreadConstraints ?? []).every(
            (one) => one.whenUnsatisfiable === 'ScheduleAnyway' || spreads(node, one),
          ),
      );
  }

  /** The emptiest node with no soft taint. Now and then any at all, since a forecast can be wrong. */
  #choose(pod) {
    const { dice, settings } = this.#cluster;
    const feasible = this.feasible(pod);
    if (feasible.length > 1 && dice.chance(settings.whimsy)) return dice.pick(...feasible).node;
    const score = ({ node, left }) => left - 3 * taintsOf(node).length;
    return feasible.sort((a, b) => score(b) - score(a))[0]?.node;
  }
}
