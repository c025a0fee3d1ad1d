// Guarantee 3: no more nodes are out of service than their pool allows.
import { allowance, poolFor } from '../cluster/pools.ts';
import { claimOf, holds, isDraining, isHealthy, nameOf, poolOf, recordOf } from '../cluster/read.ts';

const turnOf = (node) => `${nameOf(node)} ${recordOf(node)?.id}`;

export class Budgets {
  readonly #simulation;
  /** Since when each node has been deleting or NotReady. */
  readonly #outSince = new Map();
  readonly #begun = new Set();
  /** A percentage is taken of the most nodes that the pool has had. */
  readonly #largest = new Map();

  constructor(simulation) {
    const { store } = (this.#simulation = simulation);
    for (const node of store.all('nodes')) this.#follow(node);
    store.listen(({ plural, after }) => plural === 'nodes' && after && this.#follow(after));
  }

  tainted(node, known) {
    const hasStarted = (claim) => !claim || holds(claim, 'Initialized');
    const wasOut = (other) =>
      this.#outSince.get(nameOf(other)) < known && hasStarted(claimOf(this.#simulation.store, other));
    this.#check(node, (other) => (isDraining(other) && recordOf(other)) || wasOut(other));
  }

  /** At each step that hurts: an eviction, or the deletion of its claim. */
  begun(node) {
    if (this.#begun.has(turnOf(node))) return;
    this.#begun.add(turnOf(node));
    this.#check(node, (other) => this.#begun.has(turnOf(other)));
  }

  #peers = (node) => this.#simulation.store.all('nodes').filter((other) => poolOf(other) === poolOf(node));

  #follow(node) {
    if (isHealthy(node)) this.#outSince.delete(nameOf(node));
    else if (!this.#outSince.has(nameOf(node))) this.#outSince.set(nameOf(node), this.#simulation.clock.now());
    this.#largest.set(poolOf(node), Math.max(this.#peers(node).length, this.#largest.get(poolOf(node)) ?? 0));
  }

  #check(node, holdsPlace) {
    const { store, config, uphold } = this.#simulation;
    const [pool, holders] = [poolFor(store, node), this.#peers(node).filter(holdsPlace)];
    // A freeze, or a pool that has gone, is a veto and is judged as one.
    const allowed = pool ? allowance(pool, this.#largest.get(poolOf(node)), config) || Infinity : Infinity;
    uphold(3, holders.length <= allowed, `${holders.map(nameOf).join(', ')} are in a budget of ${allowed}`);
  }
}
