// Guarantee 5: what is launched to consolidate costs at most 90% of what goes.
import { offersFor } from '../../../deploy/lab/provider/offers.ts';
import { claimsIn, commandOf, isDeleting, nameOf, recordOf, workloadsOn } from '../cluster/read.ts';

const sum = (amounts) => amounts.reduce((a, b) => a + b, 0);

export class Money {
  readonly #simulation;
  /** The nodes that each command has had, by name, and when each was given back. */
  readonly #members = new Map();
  readonly #begun = new Set();

  constructor(simulation) {
    this.#simulation = simulation;
    simulation.store.listen(({ plural, before, after }) => {
      if (plural !== 'nodes' || !after || isDeleting(after)) return;
      const [was, is] = [recordOf(before)?.id, recordOf(after)?.id];
      if (was === is) return;
      if (was) this.#membersOf(was).get(nameOf(after)).leftAt = simulation.clock.now();
      if (is) this.#membersOf(is).set(nameOf(after), { node: after, leftAt: Infinity });
    });
  }

  launched(claim) {
    const { store, cluster, uphold } = this.#simulation;
    const [name, nodes] = [nameOf(claim), this.#goingAt(commandOf(claim), 0)];
    uphold(7, nodes.length > 0, `launched ${name} for a command that no node records`);
    if (recordOf(nodes[0])?.reason !== 'underutilized') return;
    uphold(6, nodes.every(cluster.priceOf), `launched ${name} to save on an unknown price`);
    const claims = claimsIn(store).filter((other) => commandOf(other) === commandOf(claim));
    const dearest = claims.map(({ spec }) => offersFor(cluster.types, spec.requirements).at(-1).price);
    uphold(5, this.#pay(nodes, dearest), `${name} may save less than 10%`);
  }

  /** Once a replacement has pods it stays in any case. Until then it must be worth the nodes that still go. */
  begun({ id, reason, launch }, known) {
    const { store, uphold } = this.#simulation;
    if (reason !== 'underutilized' || launch.length === 0 || this.#begun.has(id)) return;
    this.#begun.add(id);
    if (launch.some(({ name }) => workloadsOn(store, name).length > 0)) return;
    const prices = launch.map(({ price }) => price);
    uphold(5, this.#pay(this.#goingAt(id, known), prices), `what is left of command ${id} saves less than 10%`);
  }

  #pay = (nodes, prices) => 10 * sum(prices) <= 9 * sum(nodes.map(this.#simulation.cluster.priceOf));

  #goingAt = (id, time) =>
    [...this.#membersOf(id).values()].flatMap(({ node, leftAt }) => (leftAt >= time ? node : []));

  #membersOf(id) {
    if (!this.#members.has(id)) this.#members.set(id, new Map());
    return this.#members.get(id);
  }
}
