// Which lone replicas get a Ready successor before they go.
import type { PodFact, Policy, WorkloadFact } from '../../protocol/cluster/facts.ts';
import type { PodShape } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { HOSTNAME } from '../../protocol/names.ts';
import { selects } from '../../protocol/selectors.ts';

const SHARED_MODES = ['ReadWriteMany', 'ReadOnlyMany'];

/** A Deployment's annotation overrides its namespace's setting, either way. */
export const optsIn = (asked: boolean | undefined, namespace: string, { surgeNamespaces }: Policy) =>
  asked ?? surgeNamespaces?.includes(namespace) ?? false;

/** The successor's place is forecast as if the pod were gone, so the pod must be in its way on no other node. */
function runsBesideItself({ namespace, labels, volumeClaims, antiAffinity, spread }: PodShape, state: ClusterState) {
  const isShared = (name: string) =>
    state.tables.volumeClaims.get(`${namespace}/${name}`)?.accessModes.some((mode) => SHARED_MODES.includes(mode));
  const rules = [...antiAffinity, ...spread.filter(({ required }) => required)];
  return (
    volumeClaims.every(isShared) &&
    rules.every(({ topologyKey, selector }) => topologyKey === HOSTNAME || !selects(selector, labels))
  );
}

/** The pod's ReplicaSet, if the pod is to surge provided that its Deployment's strategy allows. */
export function surgingSet({ shape }: PodFact, state: ClusterState): WorkloadFact | undefined {
  const { owner, namespace } = shape;
  const set = owner && state.tables.workloads.get(`${owner.kind}/${namespace}/${owner.name}`);
  const isLone = set?.owner?.kind === 'Deployment' && set.replicas === 1;
  return isLone && optsIn(set.asksSurge, namespace, state.policy) && runsBesideItself(shape, state) ? set : undefined;
}
