// What a pod makes of a node whatever runs there. It is worked out once for each kind of pod and kind of node.
import type { NodeTerm, PodShape, Taint } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { HOSTNAME } from '../../protocol/names.ts';
import { discourages, labelOf, matchesNode, preferredWeight, untolerated } from '../../protocol/selectors.ts';
import { nodeAffinityRefusal } from './filters/node-affinity.ts';
import { taintRefusal } from './filters/taints.ts';
import { VOLUME_ZONE_KEYS, volumeReachRefusal } from './filters/volume-reach.ts';
import type { NodeSpec, Refusal } from './model.ts';
import { volumesOf, type PodVolume } from './volumes.ts';

/** As much of a node, real or on offer, as a placement looks at. */
export type Site = Pick<NodeSpec, 'name' | 'labels' | 'taints'> & { kind: number };

export type Outlook = {
  allowed: boolean;
  selected: boolean;
  tolerated: boolean;
  softTaints: number;
  preference: number;
};

/** Stands for `matchFields`, which like the hostname tell every node from every other. */
const NODE_NAME = 'metadata.name';

const keysOfTerms = (terms: readonly NodeTerm[] = []) =>
  terms.flatMap(({ labels, fields }) => [...labels.map(({ key }) => key), ...fields.map(() => NODE_NAME)]);

export const keysOfShape = ({ nodeSelector, nodeAffinity, preferredNodes }: PodShape) => [
  ...nodeSelector.map(({ key }) => key),
  ...keysOfTerms(nodeAffinity),
  ...keysOfTerms(preferredNodes.map(({ term }) => term)),
];

export function placementRefusal(shape: PodShape, volumes: readonly PodVolume[], site: Site): Refusal | undefined {
  return taintRefusal(shape, site) ?? nodeAffinityRefusal(shape, site) ?? volumeReachRefusal(volumes, site);
}

export class Placement {
  readonly #shape: PodShape;
  readonly #volumes: PodVolume[];
  readonly #byKind: (Outlook | undefined)[] | undefined;

  constructor(shape: PodShape, volumes: PodVolume[]) {
    [this.#shape, this.#volumes] = [shape, volumes];
    const keys = [...keysOfShape(shape), ...volumes.flatMap(({ reach }) => keysOfTerms(reach.nodeAffinity))];
    this.#byKind = keys.includes(HOSTNAME) || keys.includes(NODE_NAME) ? undefined : [];
  }

  on(site: Site): Outlook {
    return this.#byKind ? (this.#byKind[site.kind] ??= this.#judge(site)) : this.#judge(site);
  }

  #judge(site: Site): Outlook {
    return {
      allowed: !placementRefusal(this.#shape, this.#volumes, site),
      selected: matchesNode(this.#shape, site),
      tolerated: untolerated(this.#shape.tolerations, site.taints).length === 0,
      softTaints: untolerated(this.#shape.tolerations, site.taints, discourages).length,
      preference: preferredWeight(this.#shape.preferredNodes, site),
    };
  }
}

export class Placements {
  /** The label keys that tell one kind of node from another. */
  readonly keys: string[];
  readonly #state: ClusterState;
  readonly #kinds = new Map<string, number>();
  readonly #onceTainted = new Map<Taint, number[]>();
  readonly #known = new Map<string, Placement>();

  constructor(state: ClusterState, shapes: Iterable<PodShape>) {
    this.#state = state;
    const keys = new Set<string>();
    const add = (some: readonly string[]) => some.forEach((key) => keys.add(key));
    for (const shape of shapes) add(keysOfShape(shape));
    for (const { allowedTopologies } of state.tables.storageClasses.values()) add(keysOfTerms(allowedTopologies));
    for (const { nodeAffinity, zones } of state.tables.volumes.values()) {
      add(keysOfTerms(nodeAffinity));
      if (zones.length > 0) add(VOLUME_ZONE_KEYS);
    }
    this.keys = [...keys].filter((key) => key !== HOSTNAME && key !== NODE_NAME);
  }

  kindOf({ labels, taints }: Pick<NodeSpec, 'labels' | 'taints'>): number {
    const signature = JSON.stringify([this.keys.map((key) => labelOf(labels, key)), taints]);
    let kind = this.#kinds.get(signature);
    if (kind === undefined) this.#kinds.set(signature, (kind = this.#kinds.size));
    return kind;
  }

  kindOnceTainted({ kind, labels, taints }: Site, taint: Taint): number {
    if (!this.#onceTainted.has(taint)) this.#onceTainted.set(taint, []);
    return (this.#onceTainted.get(taint)![kind] ??= this.kindOf({ labels, taints: [...taints, taint] }));
  }

  of(shape: PodShape): Placement {
    const volumes = volumesOf(shape, this.#state);
    const { nodeSelector, nodeAffinity, preferredNodes, tolerations } = shape;
    const signature = JSON.stringify([
      nodeSelector,
      nodeAffinity,
      preferredNodes,
      tolerations,
      volumes.map(({ reach, missing }) => missing ?? reach),
    ]);
    let placement = this.#known.get(signature);
    if (!placement) this.#known.set(signature, (placement = new Placement(shape, volumes)));
    return placement;
  }
}
