import type { PodShape } from '../../protocol/cluster/scheduling.ts';
import { compareText } from '../../protocol/selectors.ts';
import type { Cluster } from '../simulator/cluster.ts';
import type { Site } from '../simulator/placement.ts';

export const daemonSetOf = ({ namespace, owner }: PodShape) => `${namespace}/${owner?.name}`;

/** A DaemonSet that is not in the input is known by its pods. */
function daemonsOf(cluster: Cluster): PodShape[] {
  const templates = new Map<string, PodShape>();
  for (const { shape, running } of cluster.classes.all) {
    if (shape.role !== 'daemon' || !shape.owner) continue;
    const known = templates.get(daemonSetOf(shape));
    if (!known || running.scoredCpu > known.scoredCpu) templates.set(daemonSetOf(shape), shape);
  }
  for (const { daemon, namespace, name } of cluster.state.tables.workloads.values()) {
    if (daemon) templates.set(`${namespace}/${name}`, cluster.classes.equalTo(daemon)!.shape);
  }
  return [...templates].sort(([a], [b]) => compareText(a, b)).map(([, shape]) => shape);
}

/** Returns a lookup of the daemons that would run on a node. */
export function daemonLookup(cluster: Cluster): (site: Site) => PodShape[] {
  let shapes: PodShape[] | undefined;
  return (site) =>
    (shapes ??= daemonsOf(cluster)).filter((shape) => cluster.placementOf(cluster.classes.of(shape)).on(site).allowed);
}
