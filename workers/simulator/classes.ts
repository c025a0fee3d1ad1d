// The pod classes of a cluster, and the ways to look them up.
import type { WorkloadFact } from '../../protocol/cluster/facts.ts';
import type { Labels, PodShape, PodTerm, Resources, Selector, Size } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { isSame } from '../../protocol/same.ts';
import { compareText, coversNamespace } from '../../protocol/selectors.ts';
import { append, LabelIndex, SelectorIndex } from '../rules/label-index.ts';
import type { Demand, PodClass } from './model.ts';
import { attachmentsOf } from './volumes.ts';

/** A term that running pods hold against, or in favour of, the pods that come after them. */
export type HeldTerm = { term: PodTerm; effect: 'repels' | number; holders: PodClass[]; id: string };

/** The scheduler's `hardPodAffinityWeight`. */
const REQUIRED_AFFINITY_WEIGHT = 1;
const FIRST_COLUMNS = ['cpu', 'memory', 'pods'];

export const namespaced = (shape: PodShape, name: string) => `${shape.namespace}/${name}`;

const ownerKey = ({ owner, namespace }: PodShape) => `${owner?.kind}/${namespace}/${owner?.name}`;

export class Classes {
  /** The name of each resource that some pod asks for. */
  readonly columns: string[];
  readonly all: PodClass[];
  readonly #state: ClusterState;
  readonly #byShape: Map<PodShape, PodClass>;
  #byNamespace: Map<string, PodClass[]> | undefined;
  readonly #byLabel = new Map<string, LabelIndex<PodClass>>();
  #byOwner: Map<string, PodClass[]> | undefined;
  #byClaim: Map<string, PodClass[]> | undefined;
  #heldTerms: SelectorIndex<HeldTerm> | undefined;

  constructor(state: ClusterState, shapes: Set<PodShape>) {
    this.#state = state;
    const sizes = [...shapes].map((shape) => ({ shape, template: this.ownerOf(shape)?.template }));
    const asked = new Set<string>();
    for (const { shape, template } of sizes) {
      for (const name in shape.requests) asked.add(name);
      for (const name in template?.requests) asked.add(name);
    }
    this.columns = [...FIRST_COLUMNS, ...[...asked].filter((name) => !FIRST_COLUMNS.includes(name)).sort(compareText)];
    this.all = sizes.map(({ shape, template }) => ({
      shape,
      running: this.#demand(shape, shape),
      successor: this.#demand(shape, template ?? shape),
      attachments: attachmentsOf(shape, state),
      pods: [],
      counters: [],
      placement: undefined,
      rules: undefined,
      scorers: undefined,
    }));
    this.#byShape = new Map(this.all.map((cls) => [cls.shape, cls]));
  }

  #demand(a: Size, b: Size): Demand {
    return {
      amounts: this.columns.map((name) => Math.max(a.requests[name] ?? 0, b.requests[name] ?? 0)),
      scoredCpu: Math.max(a.scoredCpu, b.scoredCpu),
      scoredMemory: Math.max(a.scoredMemory, b.scoredMemory),
    };
  }

  of(shape: PodShape): PodClass {
    return this.#byShape.get(shape)!;
  }

  /** For a shape that is a copy, such as one that came with a task. */
  equalTo(shape: PodShape): PodClass | undefined {
    return this.ownedBy(ownerKey(shape)).find((cls) => isSame(cls.shape, shape));
  }

  /** `owner` is a key of the table of workloads. */
  ownedBy(owner: string): PodClass[] {
    if (!this.#byOwner) {
      this.#byOwner = new Map();
      for (const cls of this.all) append(this.#byOwner, ownerKey(cls.shape), cls);
    }
    return this.#byOwner.get(owner) ?? [];
  }

  toColumns(resources: Resources): number[] {
    return this.columns.map((name) => resources[name] ?? 0);
  }

  ownerOf(shape: PodShape): WorkloadFact | undefined {
    return this.#state.tables.workloads.get(ownerKey(shape));
  }

  namespaceLabels(name: string): Labels {
    return this.#state.tables.namespaces.get(name) ?? { 'kubernetes.io/metadata.name': name };
  }

  get #namespaces(): Map<string, PodClass[]> {
    if (!this.#byNamespace) {
      this.#byNamespace = new Map();
      for (const cls of this.all) append(this.#byNamespace, cls.shape.namespace, cls);
    }
    return this.#byNamespace;
  }

  selectedIn(namespace: string, selector: Selector): PodClass[] {
    let index = this.#byLabel.get(namespace);
    if (!index)
      this.#byLabel.set(
        namespace,
        (index = new LabelIndex(this.#namespaces.get(namespace) ?? [], (cls) => cls.shape.labels)),
      );
    return index.selectedBy(selector);
  }

  matching(term: PodTerm): PodClass[] {
    const namespaces = term.namespaceSelector === null ? new Set(term.namespaces) : this.#namespaces.keys();
    return [...namespaces]
      .filter((name) => coversNamespace(term, name, this.namespaceLabels(name)))
      .flatMap((name) => this.selectedIn(name, term.selector));
  }

  /** `claim` is `namespace/name`. */
  using(claim: string): PodClass[] {
    if (!this.#byClaim) {
      this.#byClaim = new Map();
      for (const cls of this.all)
        for (const name of cls.shape.volumeClaims) append(this.#byClaim, namespaced(cls.shape, name), cls);
    }
    return this.#byClaim.get(claim) ?? [];
  }

  /** Other pods' terms that match this one. */
  termsAbout({ labels, namespace }: PodShape): HeldTerm[] {
    this.#heldTerms ??= this.#indexHeldTerms();
    return this.#heldTerms
      .matching(labels)
      .filter(({ term }) => coversNamespace(term, namespace, this.namespaceLabels(namespace)));
  }

  #indexHeldTerms(): SelectorIndex<HeldTerm> {
    const [index, known] = [new SelectorIndex<HeldTerm>(), new Map<string, HeldTerm>()];
    const hold = (holder: PodClass, term: PodTerm, effect: HeldTerm['effect']) => {
      const id = JSON.stringify([effect, term]);
      if (!known.has(id)) {
        known.set(id, { term, effect, holders: [], id });
        index.add(term.selector, known.get(id)!);
      }
      known.get(id)!.holders.push(holder);
    };
    for (const cls of this.all) {
      for (const term of cls.shape.antiAffinity) hold(cls, term, 'repels');
      for (const term of cls.shape.affinity) hold(cls, term, REQUIRED_AFFINITY_WEIGHT);
      for (const { term, weight } of cls.shape.preferredPods) hold(cls, term, weight);
    }
    return index;
  }
}
