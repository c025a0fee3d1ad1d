// The catalog as it applies to one cluster.
import type { PoolFact } from '../../protocol/cluster/facts.ts';
import type { InstanceType } from '../../protocol/cluster/prices.ts';
import type { Labels } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { BETA_LABELS, CAPACITY_TYPE, INSTANCE_TYPE, REGION, ZONE } from '../../protocol/names.ts';
import { applyOverlays } from '../../protocol/prices/overlays.ts';
import type { Machine } from '../rules/machines.ts';

export const wellKnown = (labels: Labels, key: string) => labels[key] ?? labels[BETA_LABELS[key]!];

export const labelsOf = ({ node, claim }: Machine): Labels => node?.labels ?? claim?.labels ?? {};

export function capacityTypeOf(labels: Labels): string {
  const lifecycle = labels['eks.amazonaws.com/capacityType'] ?? labels['node.kubernetes.io/lifecycle'];
  return labels[CAPACITY_TYPE] ?? (lifecycle?.toLowerCase() === 'spot' ? 'spot' : 'on-demand');
}

export class PriceList {
  /** The prices are the built-in ones, and the cluster is not known to be in their region. */
  readonly estimated: boolean;
  /** Whether nodes may be launched on the strength of the catalog. */
  readonly trusted: boolean;
  readonly #state: ClusterState;
  readonly #byPool = new Map<PoolFact | undefined, Map<string, InstanceType>>();

  constructor(state: ClusterState, machines: readonly Machine[], mode: 'preview' | 'live') {
    this.#state = state;
    const { builtIn, region } = state.catalog;
    const labels = machines.flatMap(({ node }) => (node ? [node.labels] : []));
    const inRegion = (of: Labels) => (wellKnown(of, REGION) ?? wellKnown(of, ZONE)?.replace(/[a-z]$/, '')) === region;
    const listed = (of: Labels) => this.typesFor(undefined).has(wellKnown(of, INSTANCE_TYPE) ?? '');
    this.estimated = builtIn && !labels.every(inRegion);
    this.trusted = !builtIn || (labels.some(listed) && (mode === 'preview' || !this.estimated));
  }

  /** By name, with the overlays that apply to the pool. */
  typesFor(pool: PoolFact | undefined): Map<string, InstanceType> {
    const { catalog, tables } = this.#state;
    const overlaid = tables.overlays.size > 0 ? pool : undefined;
    let types = this.#byPool.get(overlaid);
    if (!types) {
      const list = overlaid
        ? applyOverlays(catalog.types, [...tables.overlays.values()], overlaid.labels)
        : catalog.types;
      this.#byPool.set(overlaid, (types = new Map(list.map((type) => [type.name, type]))));
    }
    return types;
  }

  priceOf(pool: PoolFact | undefined, labels: Labels): number | null {
    const [zone, capacityType] = [wellKnown(labels, ZONE), capacityTypeOf(labels)];
    const offerings = this.typesFor(pool).get(wellKnown(labels, INSTANCE_TYPE) ?? '')?.offerings ?? [];
    return (
      offerings.find((one) => one.capacityType === capacityType && (one.zone === null || one.zone === zone))?.price ??
      null
    );
  }
}
