// Holds every write of ebb's, as it lands, against the seven guarantees and the true state of the cluster.
import { CLAIMS, commandOf, isDeleting, isDraining, isReady, nameOf, recordOf, workloadsOn } from '../cluster/read.ts';
import { Budgets } from './budgets.ts';
import { isMisplaced } from './misplaced.ts';
import { badManners } from './manners.ts';
import { Money } from './money.ts';
import { Pods } from './pods.ts';
import { Vetoes } from './vetoes.ts';

// Taken from docs/guarantees.md, and not from the code that is being checked.
const STALE_MS = 5000;
const READ_VALID_MS = 20_000;

export class Auditor {
  readonly #simulation;
  readonly #vetoes;
  readonly #budgets;
  readonly #pods;
  readonly #money;
  readonly #taintedAt = new Map();
  /** As the Lease itself states it. */
  #leaseMs = 0;

  constructor(simulation) {
    this.#simulation = simulation;
    this.#vetoes = new Vetoes(simulation);
    this.#budgets = new Budgets(simulation);
    this.#pods = new Pods(simulation);
    this.#money = new Money(simulation);
  }

  watch() {
    const { fleet, store, clock } = this.#simulation;
    fleet.api.spies.add((call) => this.#sent(call));
    store.listen((change) => {
      const { plural, before, after, caller } = change;
      if (plural === 'nodes' && isDraining(after) && !isDraining(before))
        this.#taintedAt.set(nameOf(after), clock.now());
      if (caller) this.#landed(change);
    });
  }

  #sent({ process, verb, target: { plural }, sentAt }) {
    const { uphold, dryRun } = this.#simulation;
    if (['get', 'list', 'watch'].includes(verb) || process.role === 'release') return;
    uphold(1, process.role === 'executor' && !dryRun, `${process.name} may not write`);
    if (plural === 'leases') return;
    uphold(6, sentAt - process.renewedAt < this.#leaseMs, `${process.name} wrote without the Lease`);
    if (verb === 'evict') uphold(6, sentAt - process.heardAt <= STALE_MS, 'evicted on a stale snapshot');
  }

  #landed(change) {
    const { store, clock, excuses, uphold } = this.#simulation;
    const { plural, before, after, caller } = change;
    const { process, verb, sentAt } = caller;
    const rudeness = badManners(change);
    uphold(3, !rudeness, rudeness);
    if (plural === 'leases') {
      [process.renewedAt, this.#leaseMs] = [sentAt, 1000 * after.spec.leaseDurationSeconds];
      return;
    }
    const leads = store.find('leases', 'kube-ebb')?.spec.holderIdentity === process.name;
    const isStray = !leads || process.dead || caller.abandoned;
    if (isStray) excuses.contestedAt = clock.now();
    if (isStray && verb === 'evict') excuses.strayEvictionAt = clock.now();

    if (plural === 'nodes') this.#touched(before, after, sentAt);
    else if (plural === 'pods') this.#evicted(before, sentAt);
    else if (CLAIMS.includes(plural) && verb === 'create') this.#money.launched(after);
    else if (CLAIMS.includes(plural) && verb === 'delete') this.#deleted(before, sentAt);
  }

  #touched(before, node, sentAt) {
    const { excuses } = this.#simulation;
    // A veto that was there from the start is in every snapshot.
    if (recordOf(node)) this.#vetoes.respect(node, 0, `began to remove ${nameOf(node)}`);
    if (!isDraining(node) || isDraining(before)) return;
    const known = excuses.horizon('snapshot', sentAt);
    // Two leaders can each take the last place. Only one of them may go on to use it.
    if (recordOf(node) && excuses.contestedAt < known - this.#leaseMs) this.#budgets.tainted(node, known);
  }

  #evicted(pod, sentAt) {
    const { store, excuses, uphold } = this.#simulation;
    const node = store.find('nodes', pod.spec.nodeName);
    const [known, taintedAt] = [excuses.horizon('snapshot', sentAt), this.#taintedAt.get(nameOf(node))];
    if (!isDraining(node) && isMisplaced(this.#simulation, pod, known)) return this.#pods.evicted(pod, node, known);
    uphold(2, taintedAt !== undefined, `evicted ${nameOf(pod)} from a node with no taint`);
    // Nothing can call it back once it is sent, so it may land on a node that has been given back.
    if (!recordOf(node) || !isDraining(node)) return;
    const reread = Math.max(known, sentAt - READ_VALID_MS - 1, taintedAt);
    this.#vetoes.respect(node, Math.min(sentAt, reread), `evicted ${nameOf(pod)}`);
    this.#budgets.begun(node);
    this.#money.begun(recordOf(node), known);
    this.#pods.evicted(pod, node, known);
  }

  #deleted(claim, sentAt) {
    const { store, excuses, uphold } = this.#simulation;
    const [name, known] = [nameOf(claim), excuses.horizon('read', sentAt)];
    const node = store.find('nodes', name);
    if (!node) return uphold(2, commandOf(claim), `deleted ${name}, which Karpenter was launching`);
    // A kubelet that cannot be reached never reports that its pods have stopped.
    const left = workloadsOn(store, name)
      .filter((pod) => isReady(node) || !isDeleting(pod))
      .map(nameOf)
      .join(', ');
    uphold(2, !left || excuses.changedSince(known), `deleted ${name} with ${left} on it`);
    // An idle replacement goes whatever its pool says, or it would be left behind.
    if (commandOf(claim) && !recordOf(node)) return;
    this.#vetoes.respect(node, known, `deleted ${name}`);
    if (recordOf(node)) this.#budgets.begun(node);
  }
}
