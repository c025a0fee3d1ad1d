import type { PodShape } from '../../../protocol/cluster/scheduling.ts';
import type { Cluster } from '../cluster.ts';
import type { Scorer } from '../model.ts';

const MIB = 2 ** 20;
const [LEAST_BYTES, MOST_BYTES_PER_CONTAINER] = [23 * MIB, 1000 * MIB];

type Image = { bytes: number; nodeIds: Set<number> };
const indexes = new WeakMap<Cluster, { version: number; images: Map<number, Image> }>();

function imagesOf(cluster: Cluster): Map<number, Image> {
  const known = indexes.get(cluster);
  if (known?.version === cluster.imagesVersion) return known.images;
  const index = new Map<number, Image>();
  for (const { id: nodeId, images } of cluster.nodes) {
    for (let at = 0; at < images.length; at += 2) {
      if (!index.has(images[at]!)) index.set(images[at]!, { bytes: images[at + 1]!, nodeIds: new Set() });
      index.get(images[at]!)!.nodeIds.add(nodeId);
    }
  }
  indexes.set(cluster, { version: cluster.imagesVersion, images: index });
  return index;
}

/** ImageLocality, of weight 1. An image counts for more the more nodes have it today. */
export function imageScorer(cluster: Cluster, shape: PodShape): Scorer {
  const mostBytes = MOST_BYTES_PER_CONTAINER * shape.images.length;
  return (nodes, totals) => {
    const index = imagesOf(cluster);
    const pulled = index.size > 0 ? shape.images.flatMap((id) => index.get(id) ?? []) : [];
    if (pulled.length === 0) return;
    const worth = pulled.map(({ bytes, nodeIds }) =>
      Math.floor(bytes * (nodeIds.size / cluster.state.tables.nodes.size)),
    );
    nodes.forEach(({ id }, at) => {
      const bytes = pulled.reduce((sum, { nodeIds }, image) => sum + (nodeIds.has(id) ? worth[image]! : 0), 0);
      totals[at]! += Math.floor(
        (100 * (Math.min(Math.max(bytes, LEAST_BYTES), mostBytes) - LEAST_BYTES)) / (mostBytes - LEAST_BYTES),
      );
    });
  };
}
