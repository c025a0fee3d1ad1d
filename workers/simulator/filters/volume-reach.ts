import type { Labels, Requirement } from '../../../protocol/cluster/scheduling.ts';
import { BETA_LABELS, REGION, ZONE } from '../../../protocol/names.ts';
import { describeSelector, matchesAnyTerm } from '../../../protocol/selectors.ts';
import type { NodeSpec, Refusal } from '../model.ts';
import type { PodVolume } from '../volumes.ts';

const CURRENT_KEYS = new Map([ZONE, REGION].map((key) => [BETA_LABELS[key]!, key]));
export const VOLUME_ZONE_KEYS = [...CURRENT_KEYS].flat();

/** A node with no zone or region label at all is taken to be in the volume's. */
function inZones(zones: readonly Requirement[], labels: Labels): boolean {
  if (!VOLUME_ZONE_KEYS.some((key) => key in labels)) return true;
  return zones.every(({ key, values }) => {
    const value = labels[key] ?? labels[CURRENT_KEYS.get(key) ?? key];
    return value !== undefined && values.includes(value);
  });
}

export function volumeReachRefusal(
  volumes: readonly PodVolume[],
  { labels }: Pick<NodeSpec, 'labels'>,
): Refusal | undefined {
  for (const { name, reach, missing } of volumes) {
    const refuse = (says: string): Refusal => ({
      code: 'volume',
      rule: `its volume claim ${name} ${says}`,
      object: name,
    });
    const { nodeAffinity, zones = [] } = reach;
    if (missing) return refuse(missing);
    // The scheduler matches a volume against the node's labels alone.
    if (!matchesAnyTerm(nodeAffinity, { name: '', labels })) {
      return refuse(`needs ${nodeAffinity!.map((term) => describeSelector(term.labels)).join(' or ')}`);
    }
    if (!inZones(zones, labels)) return refuse(`needs ${describeSelector(zones)}`);
  }
  return undefined;
}
