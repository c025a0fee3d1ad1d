import type { PodShape } from '../../../protocol/cluster/scheduling.ts';
import type { Cluster } from '../cluster.ts';
import type { Scorer } from '../model.ts';

const MIB = 2 ** 20;
const [LEAST_BYTES, MOST_BYTES_PER_CONTAINER] = [23 * MIB, 1000 * MIB];

type Image = { bytes: number; nodeIds: Set<number> };
const indexes = new WeakMap<Cluster, Map<number, Image>>();

function indexImages({ nodes }: Cluster): Map<number, Image> {
  const index = new Map<number, Image>();
  for (const { id: nodeId, images } of nodes) {
    for (let at = 0; at < images.length; at += 2) {
      if (!index.has(images[at]!)) index.set(images[at]!, { bytes: images[at + 1]!, nodeIds: new Set() });
      index.get(images[at]!)!.nodeIds.add(nodeId);
    }
  }
  return index;
}

/** ImageLocality, of weight 1. An image counts for more the more nodes have it today. */
export function imageScorers(cluster: Cluster, shape: PodShape): Scorer[] {
  if (!indexes.has(cluster)) indexes.set(cluster, indexImages(cluster));
  const pulled = shape.images.flatMap((id) => indexes.get(cluster)!.get(id) ?? []);
  if (pulled.length === 0) return [];
  const worth = pulled.map(({ bytes, nodeIds }) =>
    Math.floor(bytes * (nodeIds.size / cluster.state.tables.nodes.size)),
  );
  const mostBytes = MOST_BYTES_PER_CONTAINER * shape.images.length;
  return [
    (nodes, totals) =>
      nodes.forEach(({ id }, index) => {
        const bytes = pulled.reduce((sum, { nodeIds }, image) => sum + (nodeIds.has(id) ? worth[image]! : 0), 0);
        totals[index]! += Math.floor(
          (100 * (Math.min(Math.max(bytes, LEAST_BYTES), mostBytes) - LEAST_BYTES)) / (mostBytes - LEAST_BYTES),
        );
      }),
  ];
}
