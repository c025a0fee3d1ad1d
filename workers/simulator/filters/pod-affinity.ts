import type { PodShape, PodTerm } from '../../../protocol/cluster/scheduling.ts';
import { describeSelector, matchesPod, selects } from '../../../protocol/selectors.ts';
import type { HeldTerm } from '../classes.ts';
import type { Cluster } from '../cluster.ts';
import { NO_DOMAIN, type Counter } from '../counters.ts';
import type { PodClass, Rule, SimNode } from '../model.ts';

/** Counts the pods that a term matches. */
export const matchCounter = (cluster: Cluster, term: PodTerm) =>
  cluster.counter(`matching ${JSON.stringify(term)}`, term.topologyKey, () => cluster.classes.matching(term));

/** Counts the pods that hold a term. */
export const holderCounter = (cluster: Cluster, { id, term, holders }: HeldTerm) =>
  cluster.counter(`holding ${id}`, term.topologyKey, () => holders);

/**
 * Some releases of the scheduler, 1.34.3 among them, take a pod's own namespace selector to select every namespace if
 * it only excludes (kubernetes/kubernetes#141526). ebb cannot tell which release runs, so a pod must fit either way.
 */
export const isMisreadable = ({ namespaceSelector }: PodTerm) =>
  Boolean(namespaceSelector?.length) && selects(namespaceSelector, {});
const misread = (term: PodTerm): PodTerm => (isMisreadable(term) ? { ...term, namespaceSelector: [] } : term);

export function affinityRules(cluster: Cluster, shape: PodShape): Rule[] {
  const { affinity } = shape;
  if (affinity.length === 0) return [];
  const readings = affinity.some(isMisreadable) ? [affinity, affinity.map(misread)] : [affinity];
  return readings.flatMap((terms) => attraction(cluster, shape, terms));
}

function attraction(cluster: Cluster, shape: PodShape, terms: PodTerm[]): Rule[] {
  // The scheduler looks for pods that match all the terms at once.
  const matchesAll = (pod: PodShape) =>
    terms.every((term) => matchesPod(term, pod, cluster.classes.namespaceLabels(pod.namespace)));
  const counted = () => cluster.classes.matching(terms[0]!).filter((cls) => matchesAll(cls.shape));
  const counters = terms.map(({ topologyKey }) =>
    cluster.counter(`matching all ${JSON.stringify([topologyKey, terms])}`, topologyKey, counted),
  );
  const matchesItself = matchesAll(shape);
  return terms.map(({ topologyKey, selector }, index) => {
    const counter = counters[index]!;
    let firstOfItsGroup = false;
    return {
      reads: counters,
      prepare: () => void (firstOfItsGroup = matchesItself && counters.every(({ counts }) => counts.size === 0)),
      admits: (node) => (firstOfItsGroup ? counter.topology.domainOf[node.id] !== NO_DOMAIN : counter.at(node) > 0),
      refusal() {
        const object = describeSelector(selector);
        return { code: 'pod-affinity', rule: `its pod affinity needs ${object} in the same ${topologyKey}`, object };
      },
    };
  });
}

function repulsion(counter: Counter, culprits: () => PodClass[], says: (pod: string) => string): Rule {
  const { domainOf, key } = counter.topology;
  const culprit = (node: SimNode) =>
    culprits()
      .flatMap(({ pods }) =>
        pods.filter((pod) => pod.node && domainOf[pod.node.id] === domainOf[node.id]).map((pod) => pod.key),
      )
      .sort()[0]!;
  return {
    reads: [counter],
    admits: (node) => counter.at(node) === 0,
    refusal(node) {
      const object = culprit(node);
      return { code: 'pod-anti-affinity', rule: `${says(object)} in the same ${key}`, object };
    },
  };
}

/** Both ways: the pod's own terms, and those that running pods hold against it. */
export function antiAffinityRules(cluster: Cluster, shape: PodShape): Rule[] {
  // The misreading forbids all that the right one does.
  const own = shape.antiAffinity.map(misread).map((term) =>
    repulsion(
      matchCounter(cluster, term),
      () => cluster.classes.matching(term),
      (pod) => `its anti-affinity forbids ${pod}`,
    ),
  );
  const others = cluster.classes
    .termsAbout(shape)
    .filter(({ effect }) => effect === 'repels')
    .map((held) =>
      repulsion(
        holderCounter(cluster, held),
        () => held.holders,
        (pod) => `the anti-affinity of ${pod} forbids it`,
      ),
    );
  return [...own, ...others];
}
