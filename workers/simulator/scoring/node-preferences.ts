import type { Scorer } from '../model.ts';
import type { Placement } from '../placement.ts';

const [TAINT_WEIGHT, AFFINITY_WEIGHT] = [3, 2];

/** TaintToleration and NodeAffinity. Each is scaled to the most that any feasible node has. */
export function nodePreferenceScorer(placement: Placement): Scorer {
  return (nodes, totals) => {
    let mostTaints = 0;
    let mostPreferred = 0;
    for (const node of nodes) {
      const { softTaints, preference } = placement.on(node);
      if (softTaints > mostTaints) mostTaints = softTaints;
      if (preference > mostPreferred) mostPreferred = preference;
    }
    if (mostTaints + mostPreferred === 0) return;
    nodes.forEach((node, index) => {
      const { softTaints, preference } = placement.on(node);
      totals[index]! += TAINT_WEIGHT * (100 - Math.floor((100 * softTaints) / (mostTaints || 1)));
      totals[index]! += AFFINITY_WEIGHT * Math.floor((100 * preference) / (mostPreferred || 1));
    });
  };
}
