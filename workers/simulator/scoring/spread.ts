import type { PodShape, Requirement, Spread } from '../../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../../protocol/cluster/state.ts';
import { HOSTNAME, ZONE } from '../../../protocol/names.ts';
import { canonicalRequirements, requirementsOf } from '../../../protocol/selectors.ts';
import { SelectorIndex } from '../../rules/label-index.ts';
import type { Cluster } from '../cluster.ts';
import { NO_DOMAIN, type Counter } from '../counters.ts';
import { spreadCounter } from '../filters/spread.ts';
import type { Scorer, SimNode } from '../model.ts';

const WEIGHT = 2;
const DEFAULT_SKEWS = [
  [HOSTNAME, 3],
  [ZONE, 5],
] as const;
const SPREAD_OWNERS = ['ReplicaSet', 'ReplicationController', 'StatefulSet'];

const serviceIndexes = new WeakMap<Cluster, Map<string, SelectorIndex<Requirement[]>>>();

function indexServices({ tables }: ClusterState): Map<string, SelectorIndex<Requirement[]>> {
  const byNamespace = new Map<string, SelectorIndex<Requirement[]>>();
  for (const { namespace, selector } of tables.services.values()) {
    if (!byNamespace.has(namespace)) byNamespace.set(namespace, new SelectorIndex());
    const requirements = requirementsOf(selector);
    byNamespace.get(namespace)!.add(requirements, requirements);
  }
  return byNamespace;
}

/** A pod that declares no spread is spread among the pods that share its Services and its controller. */
function defaultSpread(cluster: Cluster, shape: PodShape): Spread[] {
  if (!serviceIndexes.has(cluster)) serviceIndexes.set(cluster, indexServices(cluster.state));
  const ofServices = serviceIndexes.get(cluster)!.get(shape.namespace)?.matching(shape.labels).flat() ?? [];
  const owner = cluster.classes.ownerOf(shape);
  const ofOwner = (owner && SPREAD_OWNERS.includes(owner.kind) && owner.selector) || [];
  const selector = canonicalRequirements([...ofServices, ...ofOwner]);
  if (selector.length === 0) return [];
  return DEFAULT_SKEWS.map(([topologyKey, maxSkew]) => ({
    topologyKey,
    maxSkew,
    selector,
    required: false,
    minDomains: 1,
    honourAffinity: true,
    honourTaints: false,
  }));
}

// Scratch space, since this runs for nearly every pod and feasible node.
const IGNORED = -1;
let crowding = new Float64Array(0);
let perDomain = new Int32Array(0);

function countDomains(domainOf: readonly number[], nodes: readonly SimNode[]): number {
  let domains = 0;
  for (let index = 0; index < nodes.length; index++) {
    if (crowding[index] !== IGNORED && perDomain[domainOf[nodes[index]!.id]! + 1]!++ === 0) domains++;
  }
  for (let index = 0; index < nodes.length; index++) perDomain[domainOf[nodes[index]!.id]! + 1] = 0;
  return domains;
}

function addCrowding({ topology, counts }: Counter, maxSkew: number, nodes: readonly SimNode[], scored: number): void {
  const { domainOf } = topology;
  if (perDomain.length <= topology.size) perDomain = new Int32Array(2 * topology.size + 1);
  const weight = Math.log(2 + (topology.key === HOSTNAME ? scored : countDomains(domainOf, nodes)));
  // Unpacking the counts pays only while they are no more than the nodes.
  const unpacked = counts.size <= nodes.length;
  if (unpacked) counts.forEach((count, domain) => (perDomain[domain] = count));
  for (let index = 0; index < nodes.length; index++) {
    const domain = domainOf[nodes[index]!.id]!;
    if (domain === NO_DOMAIN || crowding[index] === IGNORED) continue;
    crowding[index]! += (unpacked ? perDomain[domain]! : (counts.get(domain) ?? 0)) * weight + (maxSkew - 1);
  }
  if (unpacked) counts.forEach((_, domain) => (perDomain[domain] = 0));
}

/** PodTopologySpread. */
export function spreadScorers(cluster: Cluster, shape: PodShape): Scorer[] {
  const declared = shape.spread.length > 0;
  const soft = declared ? shape.spread.filter(({ required }) => !required) : defaultSpread(cluster, shape);
  if (soft.length === 0) return [];
  const neededKeys = declared ? soft.map(({ topologyKey }) => topologyKey) : [];
  const counters = soft.map((spread) => spreadCounter(cluster, shape, spread, neededKeys));
  const needed = neededKeys.map((key) => cluster.topology(key).domainOf);
  return [
    (nodes, totals) => {
      if (crowding.length < nodes.length) crowding = new Float64Array(2 * nodes.length);
      crowding.fill(0, 0, nodes.length);
      let scored = nodes.length;
      for (const domainOf of needed) {
        for (let index = 0; index < nodes.length; index++) {
          if (domainOf[nodes[index]!.id] !== NO_DOMAIN || crowding[index] === IGNORED) continue;
          crowding[index] = IGNORED;
          scored--;
        }
      }
      counters.forEach((counter, index) => addCrowding(counter, soft[index]!.maxSkew, nodes, scored));
      let least = Infinity;
      let most = 0;
      for (let index = 0; index < nodes.length; index++) {
        if (crowding[index] === IGNORED) continue;
        const crowd = (crowding[index] = Math.floor(crowding[index]! + 0.5));
        if (crowd < least) least = crowd;
        if (crowd > most) most = crowd;
      }
      for (let index = 0; index < nodes.length; index++) {
        if (crowding[index] !== IGNORED)
          totals[index]! += WEIGHT * (most === 0 ? 100 : Math.floor((100 * (most + least - crowding[index]!)) / most));
      }
    },
  ];
}
