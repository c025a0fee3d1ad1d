import type { PodShape, Spread } from '../../../protocol/cluster/scheduling.ts';
import { describeSelector, selects } from '../../../protocol/selectors.ts';
import type { Cluster } from '../cluster.ts';
import { NO_DOMAIN } from '../counters.ts';
import type { Rule, SimNode } from '../model.ts';

/** Counts a constraint's pods on the nodes that its policies let in and that have all of `neededKeys`. */
export function spreadCounter(cluster: Cluster, shape: PodShape, spread: Spread, neededKeys: readonly string[]) {
  const { topologyKey, selector, honourAffinity, honourTaints } = spread;
  const id = JSON.stringify([
    topologyKey,
    neededKeys,
    honourAffinity && [shape.nodeSelector, shape.nodeAffinity],
    honourTaints && shape.tolerations,
    shape.namespace,
    selector,
  ]);
  const placement = cluster.placementOf(cluster.classes.of(shape));
  const needed = neededKeys.filter((key) => key !== topologyKey).map((key) => cluster.topology(key).domainOf);
  const includes = (node: SimNode) => {
    for (const domainOf of needed) if (domainOf[node.id] === NO_DOMAIN) return false;
    const { selected, tolerated } = placement.on(node);
    return node.present && (selected || !honourAffinity) && (tolerated || !honourTaints);
  };
  // Here, unlike anywhere else, the scheduler takes an empty selector to count no pod.
  const counted = () => (selector?.length ? cluster.classes.selectedIn(shape.namespace, selector) : []);
  return cluster.counter(id, topologyKey, counted, { includes, honoursTaints: honourTaints });
}

export function spreadRules(cluster: Cluster, shape: PodShape): Rule[] {
  const required = shape.spread.filter((spread) => spread.required);
  const keys = required.map(({ topologyKey }) => topologyKey);
  return required.map((spread) => {
    const { topologyKey, selector, maxSkew, minDomains } = spread;
    const counter = spreadCounter(cluster, shape, spread, keys);
    const itself = selects(selector, shape.labels) ? 1 : 0;
    const hasDomain = (node: SimNode) => counter.topology.domainOf[node.id] !== NO_DOMAIN;
    let mostAlreadyThere = 0;
    return {
      reads: [counter],
      prepare() {
        // Where none is empty, every domain has a count.
        const least = counter.counts.size < minDomains ? 0 : counter.least();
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
