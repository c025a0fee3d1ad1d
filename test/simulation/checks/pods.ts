// Guarantees 2 and 4: an evicted pod's successor finds a place, and its workload stays mostly available.
import { deadlineOf } from '../cluster/pools.ts';
import { claimOf, controllerOf, isDraining, isHealthy, isReady, nameOf, ownerOf, pdbOf } from '../cluster/read.ts';
import { podsOf, recordOf } from '../cluster/read.ts';

/** A successor may have to wait for the scheduler's next look, but not for a new node. */
const STRANDED_MS = 2000;

export class Pods {
  readonly #simulation;
  /** Evictions whose successor has not been created. */
  readonly #owed = [];

  constructor(simulation) {
    this.#simulation = simulation;
    simulation.store.listen(({ plural, before, after }) => plural === 'pods' && !before && this.#created(after));
  }

  evicted(pod, node, known) {
    const { store, clock, excuses, uphold } = this.#simulation;
    const [name, { reason, launch = [] } = {}, owner] = [nameOf(pod), recordOf(node), controllerOf(store, pod)];
    const overdue = reason === 'expired' && deadlineOf(store, claimOf(store, node)) <= clock.now();
    if (!overdue) this.#owed.push({ pod, known });

    for (const one of isDraining(node) && !excuses.changedSince(known) ? launch : [])
      uphold(2, isReady(store.find('nodes', one.name)), `evicted ${name} before ${one.name} was Ready`);
    if (!owner || !isReady(pod) || pdbOf(store, pod) || excuses.replicasChangedSince(known)) return;
    const { replicas } = owner.spec;
    const down = replicas - podsOf(store, nameOf(owner)).filter(isHealthy).length;
    uphold(
      4,
      down <= Math.max(1, replicas / 4),
      `evicted ${name}, and ${down} of ${replicas} replicas are unavailable`,
    );
  }

  #created(successor) {
    const { clock, cluster, excuses, uphold } = this.#simulation;
    const isSucceeded = ({ pod }) =>
      ownerOf(pod)?.kind === 'StatefulSet'
        ? nameOf(pod) === nameOf(successor)
        : ownerOf(pod)?.name === ownerOf(successor)?.name;
    const index = this.#owed.findIndex(isSucceeded);
    if (index < 0) return;
    const [{ pod, known }] = this.#owed.splice(index, 1);
    clock.after(STRANDED_MS, () => {
      const stranded = cluster.scheduler.unschedulable.has(successor.metadata.uid);
      uphold(2, !stranded || excuses.changedSince(known), `the successor of ${nameOf(pod)} fits nowhere`);
    });
  }
}
