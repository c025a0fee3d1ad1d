// What forbids ebb to remove a node, and since when.
import { DO_NOT_DISRUPT } from '../../../protocol/names.ts';
import { allowance, isAdopted, isFenced, poolFor, POOLS } from '../cluster/pools.ts';
import { isDaemon, isDeleting, nameOf, ownerOf, podsOn } from '../cluster/read.ts';
import { respectPauses } from './pauses.ts';

const optsOut = ({ metadata }) => metadata.annotations?.[DO_NOT_DISRUPT] === 'true';

function* ofPool(pool) {
  if (!isAdopted(pool)) yield '1: its pool is not adopted';
  else if (!isFenced(pool)) yield '1: its pool is not fenced';
  else if (allowance(pool, 1) === 0) yield '3: its pool is frozen';
}

/** Each begins with the number of its guarantee. */
export function vetoesOf(store, node) {
  const vetoes = [...ofPool(poolFor(store, node))];
  if (optsOut(node)) vetoes.push('3: it opts out');
  for (const pod of podsOn(store, nameOf(node)).filter((one) => !isDeleting(one) && !isDaemon(one))) {
    if (optsOut(pod)) vetoes.push(`3: ${nameOf(pod)} opts out`);
    if (!ownerOf(pod)) vetoes.push(`3: ${nameOf(pod)} has no controller`);
    if (pod.spec.schedulerName) vetoes.push(`6: ${nameOf(pod)} is another scheduler's`);
  }
  return vetoes;
}

export class Vetoes {
  readonly #since = new Map();
  readonly #simulation;

  constructor(simulation) {
    this.#simulation = simulation;
    const { store } = simulation;
    for (const node of store.all('nodes')) this.#update(node, -Infinity);
    store.listen((change) => change.caller && respectPauses(simulation, change));
    store.listen(({ plural, before, after }) => {
      const object = after ?? before;
      const node = store.find('nodes', plural === 'pods' ? object.spec.nodeName : nameOf(object));
      const nodes = POOLS.includes(plural) ? store.all('nodes') : node ? [node] : [];
      for (const one of nodes) this.#update(one, simulation.clock.now());
    });
  }

  /** Fails if one has stood since before `time`. */
  respect(node, time, what) {
    for (const [veto, since] of this.#since.get(nameOf(node)) ?? []) {
      const [guarantee, says] = veto.split(': ');
      this.#simulation.uphold(guarantee, since >= time, `${what} although ${says}`);
    }
  }

  #update(node, now) {
    const known = this.#since.get(nameOf(node));
    const vetoes = vetoesOf(this.#simulation.store, node);
    this.#since.set(nameOf(node), new Map(vetoes.map((veto) => [veto, known?.get(veto) ?? now])));
  }
}
