// What forbids removing a node, however well its pods would fit elsewhere.
import type { PdbFact, PodFact, PoolFact } from '../../protocol/cluster/facts.ts';
import type { PodShape } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import type { Blocker } from '../../protocol/command.ts';
import { compareText } from '../../protocol/selectors.ts';
import { SelectorIndex } from './label-index.ts';
import { isTakenByAutoscaler, type Machine } from './machines.ts';

/** Daemon and mirror pods go with their node, and a terminating pod is already on its way. */
export const needsEviction = (pod: PodFact) => pod.bound && pod.shape.role === 'workload' && !pod.terminating;

/** A StatefulSet makes a pod's successor only once the pod has gone, so until then nothing else shows the need for room. */
export function isRestarting({ key, terminating, shape: { owner, namespace } }: PodFact, state: ClusterState): boolean {
  if (!terminating || owner?.kind !== 'StatefulSet') return false;
  const replicas = state.tables.workloads.get(`StatefulSet/${namespace}/${owner.name}`)?.replicas ?? 0;
  return Number(key.slice(key.lastIndexOf('-') + 1)) < replicas;
}

export const pdbName = ({ namespace, name }: PdbFact) => `${namespace}/${name}`;

/** Returns a lookup of the PDBs that cover a pod. */
export function pdbLookup(pdbs: Iterable<PdbFact>): (shape: PodShape) => PdbFact[] {
  const byNamespace = new Map<string, SelectorIndex<PdbFact>>();
  for (const pdb of pdbs) {
    if (!byNamespace.has(pdb.namespace)) byNamespace.set(pdb.namespace, new SelectorIndex());
    byNamespace.get(pdb.namespace)!.add(pdb.selector, pdb);
  }
  const known = new Map<PodShape, PdbFact[]>();
  return (shape) => {
    let covering = known.get(shape);
    if (!covering) {
      covering = (byNamespace.get(shape.namespace)?.matching(shape.labels) ?? []).sort((a, b) =>
        compareText(a.name, b.name),
      );
      known.set(shape, covering);
    }
    return covering;
  };
}

/** The Eviction API lets an unready pod go without spending the allowance, if the rest are healthy or the PDB says so. */
export function evictsFreely(pod: PodFact, pdb: PdbFact): boolean {
  return (
    !pod.ready && (pdb.alwaysEvictsUnhealthy || (pdb.desiredHealthy > 0 && pdb.currentHealthy >= pdb.desiredHealthy))
  );
}

export type PodVetoContext = {
  now: number;
  pdbsOf: (shape: PodShape) => PdbFact[];
  /** Whether a PDB that allows nothing is only waiting for successors, and so paces a drain without forbidding it. */
  recovers: (pdb: PdbFact) => boolean;
  /** On a plain node Cluster Autoscaler's care for local storage applies. */
  plain?: boolean;
};

/** Whether a PDB would allow an eviction if all its pods were healthy. */
export const canRecover = (pdb: PdbFact) => pdb.expectedPods > pdb.desiredHealthy;

export function podVeto(pod: PodFact, { now, pdbsOf, recovers, plain }: PodVetoContext): Blocker | undefined {
  const { key, shape, optOut } = pod;
  const veto = (code: Blocker['code'], says: string, object?: string) => ({
    code,
    message: `${key} ${says}`,
    pod: key,
    ...(object && { object }),
  });
  if (pod.terminating) return undefined;
  if (!pod.bound) return veto('nominated', 'is nominated to run on this node');
  if (optOut && now < optOut.until) {
    const until = Number.isFinite(optOut.until) ? ` until ${new Date(optOut.until).toISOString()}` : '';
    return veto('opt-out', `opts out with ${optOut.annotation}${until}`, optOut.annotation);
  }
  if (shape.role !== 'workload') return undefined;
  if (!shape.owner) return veto('no-controller', 'has no controller, so nothing would bring it back');
  const pdbs = pdbsOf(shape);
  const [pdb] = pdbs;
  if (pdb && pdbs.length > 1) {
    const names = pdbs.map(pdbName).join(' and ');
    return veto('pdb', `is covered by PDBs ${names}; the Eviction API refuses a pod with more than one`, names);
  }
  if (pdb && pdb.allowed <= 0 && !evictsFreely(pod, pdb) && !recovers(pdb)) {
    return veto('pdb', `is covered by PDB ${pdbName(pdb)}, which allows 0`, pdbName(pdb));
  }
  if (shape.unforecastable)
    return veto('unforecastable', `${shape.unforecastable}, so ebb cannot tell where it would go`);
  if (plain && shape.localVolume)
    return veto('local-storage', `keeps data on the node in volume ${shape.localVolume}`, shape.localVolume);
  return undefined;
}

/** Where nothing is written, users want to see what ebb would do before they hand a pool over. */
export const countsAsAdopted = (pool: PoolFact, { policy }: ClusterState, mode: 'preview' | 'live') =>
  (pool.adopted && pool.fenced) || mode === 'preview' || policy.dryRun === true;

/** In `preview` the plain nodes of a cluster that has no pools or groups count as managed. */
export function nodeVeto(machine: Machine, state: ClusterState, mode: 'preview' | 'live'): Blocker | undefined {
  const { node, claim, pool } = machine;
  if (node?.controlPlane) return { code: 'control-plane', message: 'it is a control-plane node' };
  if (machine.deleting) return { code: 'deleting', message: 'it is already being deleted' };
  if (!node || !machine.initialized) return { code: 'not-initialized', message: 'it has not finished starting' };
  if (!pool) {
    const named = claim?.pool || node.pool;
    if (named)
      return {
        code: 'unmanaged',
        message: claim ? `its pool ${named} was not found` : 'its claim was not found',
        object: named,
      };
    if (mode === 'live' || state.tables.pools.size > 0 || state.policy.groups?.length)
      return { code: 'unmanaged', message: 'it belongs to no Karpenter pool, and to no group in the configuration' };
  } else if (pool.static) {
    return { code: 'static-pool', message: `pool ${pool.name} has a fixed number of replicas`, object: pool.name };
  } else if (!countsAsAdopted(pool, state, mode)) {
    const says = pool.adopted ? 'no longer fences Karpenter out; adopt it again' : 'is not adopted';
    return { code: 'not-adopted', message: `pool ${pool.name} ${says}`, object: pool.name };
  }
  if (node.optOut) return { code: 'opt-out', message: `it opts out with ${node.optOut}`, object: node.optOut };
  if (node.record === 'unreadable')
    return { code: 'in-progress', message: 'it carries a record that this release cannot read' };
  if (isTakenByAutoscaler(machine)) {
    return { code: 'in-progress', message: 'its autoscaler is already removing it' };
  }
  return undefined;
}
