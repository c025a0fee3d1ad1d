import type { PodShape } from '../../../protocol/cluster/scheduling.ts';
import type { Cluster } from '../cluster.ts';
import { holderCounter, matchCounter } from '../filters/pod-affinity.ts';
import type { Scorer } from '../model.ts';

const WEIGHT = 2;

/** InterPodAffinity: the pod's own preferences, and those that running pods have about it. */
export function podAffinityScorers(cluster: Cluster, shape: PodShape): Scorer[] {
  const pulls = [
    ...shape.preferredPods.map(({ term, weight }) => ({ weight, counter: matchCounter(cluster, term) })),
    ...cluster.classes
      .termsAbout(shape)
      .flatMap((held) =>
        held.effect === 'repels' ? [] : [{ weight: held.effect, counter: holderCounter(cluster, held) }],
      ),
  ];
  if (pulls.length === 0) return [];
  return [
    (nodes, totals) => {
      const sums = nodes.map((node) => pulls.reduce((sum, { weight, counter }) => sum + weight * counter.at(node), 0));
      const [least, most] = [Math.min(...sums), Math.max(...sums)];
      if (most > least)
        sums.forEach((sum, index) => (totals[index]! += WEIGHT * Math.floor(100 * ((sum - least) / (most - least)))));
    },
  ];
}
