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
  readonly #domains = new Map<string, number>();

  constructor(key: string) {
    this.key = key;
  }

  get size(): number {
    return this.#domains.size;
  }

  meet(node: SimNode): void {
    const value = labelOf(node.labels, this.key);
    if (value !== undefined && !this.#domains.has(value)) this.#domains.set(value, this.#domains.size);
    this.domainOf[node.id] = value === undefined ? NO_DOMAIN : this.#domains.get(value)!;
  }
}

/** The nodes that a spread constraint looks at, and the domains that they make up. */
export class Scope {
  readonly topology: Topology;
  readonly includes: boolean[] = [];
  readonly nodesPerDomain = new Map<number, number>();
  readonly #covers: (node: SimNode) => boolean;

  constructor(topology: Topology, covers: (node: SimNode) => boolean) {
    [this.topology, this.#covers] = [topology, covers];
  }

  #belongs(node: SimNode): boolean {
    return node.present && this.topology.domainOf[node.id] !== NO_DOMAIN && this.#covers(node);
  }

  isOutOfDate(node: SimNode): boolean {
    return this.includes[node.id] !== this.#belongs(node);
  }

  enter(node: SimNode): void {
    this.includes[node.id] = this.#belongs(node);
    if (this.includes[node.id]) bump(this.nodesPerDomain, this.topology.domainOf[node.id]!, 1);
  }

  leave(node: SimNode): void {
    if (this.includes[node.id]) bump(this.nodesPerDomain, this.topology.domainOf[node.id]!, -1);
    this.includes[node.id] = false;
  }
}

export class Counter {
  readonly topology: Topology;
  /** Domains with no pod are left out. */
  readonly counts = new Map<number, number>();
  readonly #scope: Scope | undefined;

  /** With a scope it counts as spread does, passing over terminating pods. Affinity counts them. */
  constructor(topology: Topology, scope?: Scope) {
    [this.topology, this.#scope] = [topology, scope];
  }

  count(pod: SimPod, node: SimNode, by: number): void {
    const domain = this.topology.domainOf[node.id]!;
    if (domain === NO_DOMAIN || (this.#scope && (pod.terminating || !this.#scope.includes[node.id]))) return;
    bump(this.counts, domain, by);
  }

  at(node: SimNode): number {
    return this.counts.get(this.topology.domainOf[node.id]!) ?? 0;
  }
}
