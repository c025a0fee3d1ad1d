import type { PodShape, Spread } from '../../../protocol/cluster/scheduling.ts';
import { describeSelector, labelOf, matchesNode, selects, untolerated } from '../../../protocol/selectors.ts';
import type { Cluster } from '../cluster.ts';
import { NO_DOMAIN } from '../counters.ts';
import type { Rule, SimNode } from '../model.ts';

/** Counts a constraint's pods on the nodes that its policies let in and that have all of `neededKeys`. */
export function spreadCounter(cluster: Cluster, shape: PodShape, spread: Spread, neededKeys: readonly string[]) {
  const { topologyKey, selector, honourAffinity, honourTaints } = spread;
  const scopeId = JSON.stringify([
    topologyKey,
    neededKeys,
    honourAffinity && [shape.nodeSelector, shape.nodeAffinity],
    honourTaints && shape.tolerations,
  ]);
  const covers = (node: SimNode) =>
    neededKeys.every((key) => labelOf(node.labels, key) !== undefined) &&
    (!honourAffinity || matchesNode(shape, node)) &&
    (!honourTaints || untolerated(shape.tolerations, node.taints).length === 0);
  const scope = cluster.scope(scopeId, topologyKey, covers);
  // Here, unlike anywhere else, the scheduler takes an empty selector to count no pod.
  const counted = () => (selector?.length ? cluster.classes.selectedIn(shape.namespace, selector) : []);
  return {
    scope,
    counter: cluster.counter(scopeId + JSON.stringify([shape.namespace, selector]), topologyKey, counted, scope),
  };
}

export function spreadRules(cluster: Cluster, shape: PodShape): Rule[] {
  const required = shape.spread.filter((spread) => spread.required);
  const keys = required.map(({ topologyKey }) => topologyKey);
  return required.map((spread) => {
    const { topologyKey, selector, maxSkew, minDomains } = spread;
    const { scope, counter } = spreadCounter(cluster, shape, spread, keys);
    const itself = selects(selector, shape.labels) ? 1 : 0;
    const hasDomain = (node: SimNode) => counter.topology.domainOf[node.id] !== NO_DOMAIN;
    let mostAlreadyThere = 0;
    return {
      reads: [counter],
      prepare() {
        const domains = scope.nodesPerDomain.size;
        let least = domains < minDomains || counter.counts.size < domains ? 0 : Infinity;
        if (least > 0) for (const count of counter.counts.values()) least = Math.min(least, count);
        mostAlreadyThere = least + maxSkew - itself;
      },
      admits: (node) => hasDomain(node) && counter.at(node) <= mostAlreadyThere,
      refusal: (node) => ({
        code: 'spread',
        rule: hasDomain(node)
          ? `its topology spread of ${describeSelector(selector)} over ${topologyKey} allows a skew of only ${maxSkew}`
          : `its topology spread needs the label ${topologyKey}`,
        object: topologyKey,
      }),
    };
  });
}
