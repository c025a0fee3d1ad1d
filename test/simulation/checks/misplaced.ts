// The only pods that may be evicted from a node that is not being drained.
import { ZONE } from '../../../protocol/names.ts';
import { isDeleting, matches, ownerOf, podsOf, taintsOf } from '../cluster/read.ts';
import { isEbbs } from './manners.ts';

/** As the pod was before its eviction. Whatever others have changed since `known` may have set it right. */
export function isMisplaced({ config, store, excuses }, pod, known) {
  if (!config.deprovisioners?.misplacement) return false;
  const { nodeName, nodeSelector = {}, affinity, topologySpreadConstraints } = pod.spec;
  const node = store.find('nodes', nodeName);
  const zoneOf = (name) => store.find('nodes', name)?.metadata.labels[ZONE];
  const others = podsOf(store, ownerOf(pod)?.name).filter((one) => !isDeleting(one));
  const countIn = (zone) => others.filter(({ spec }) => zoneOf(spec.nodeName) === zone).length;
  const isCrowding = store
    .all('nodes')
    .some(({ metadata }) => countIn(metadata.labels[ZONE]) < countIn(zoneOf(nodeName)));
  return Boolean(
    !matches({ matchLabels: nodeSelector }, node) ||
    taintsOf(node).some(({ key }) => !isEbbs(key) && !/kubernetes\.io|karpenter/.test(key)) ||
    (topologySpreadConstraints && isCrowding) ||
    (config.misplaced?.preferred && affinity?.nodeAffinity && node.metadata.labels.tier !== 'gold') ||
    excuses.changedSince(known),
  );
}
