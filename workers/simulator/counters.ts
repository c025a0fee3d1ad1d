// Topology as counters: how many pods of some set run in each domain.
import { labelOf } from '../../protocol/selectors.ts';
import type { SimNode, SimPod } from './model.ts';

export const NO_DOMAIN = -1;

function bump(counts: Map<number, number>, domain: number, by: number): void {
  const count = (counts.get(domain) ?? 0) + by;
  if (count === 0) counts.delete(domain);
  else counts.set(domain, count);
}

/** Numbers the values of one label key. */
export class Topology {
  readonly key: string;
  /** By node id. */
  readonly domainOf: number[] = [];
  /** By domain. Nodes that a plan has removed stay listed. */
  readonly members: SimNode[][] = [];
  readonly #domains = new Map<string, number>();

  constructor(key: string) {
    this.key = key;
  }

  get size(): number {
    return this.#domains.size;
  }

  meet(node: SimNode): void {
    const value = labelOf(node.labels, this.key);
    if (value !== undefined && !this.#domains.has(value)) this.#domains.set(value, this.members.push([]) - 1);
    this.domainOf[node.id] = value === undefined ? NO_DOMAIN : this.#domains.get(value)!;
    this.members[this.domainOf[node.id]!]?.push(node);
  }

  /** Undoes the last `meet`. */
  unmeet(node: SimNode): void {
    this.members[this.domainOf[node.id]!]?.pop();
  }
}

/** Whether a spread constraint looks at a node. A cluster may have thousands, so it keeps nothing for each node. */
export type Scope = { includes: (node: SimNode) => boolean; honoursTaints: boolean };

export class Counter {
  readonly topology: Topology;
  /** Domains with no pod are left out. */
  readonly counts = new Map<number, number>();
  readonly #scope: Scope | undefined;
  #lastEmpty = 0;

  /** With a scope it counts as spread does, passing over terminating pods. Affinity counts them. */
  constructor(topology: Topology, scope?: Scope) {
    [this.topology, this.#scope] = [topology, scope];
  }

  count(pod: SimPod, node: SimNode, by: number): void {
    const domain = this.topology.domainOf[node.id]!;
    if (domain === NO_DOMAIN || (this.#scope && (pod.terminating || !this.#scope.includes(node)))) return;
    bump(this.counts, domain, by);
  }

  /** The fewest pods in a domain that its scope looks at. */
  least(): number {
    const { members } = this.topology;
    for (let seen = 0, at = this.#lastEmpty; seen < members.length; seen++, at = (at + 1) % members.length) {
      if (this.counts.has(at) || !members[at]!.some(this.#scope!.includes)) continue;
      this.#lastEmpty = at;
      return 0;
    }
    let least = this.counts.size === 0 ? 0 : Infinity;
    for (const count of this.counts.values()) least = Math.min(least, count);
    return least;
  }

  at(node: SimNode): number {
    return this.counts.get(this.topology.domainOf[node.id]!) ?? 0;
  }
}
