import { ADOPTED, COMMAND, RECORD } from '../../protocol/names.ts';

export const named = (name) => ({ apiVersion: 'v1', plural: 'nodes', name });
export const POOL = { apiVersion: 'karpenter.sh/v1', plural: 'nodepools', name: 'default' };
export const claimNamed = (name) => ({ apiVersion: 'karpenter.sh/v1', plural: 'nodeclaims', name });

export const taintsOf = (node) => (node?.spec.taints ?? []).map(({ key }) => key);
export const phaseOf = (node) => JSON.parse(node?.metadata.annotations?.[RECORD] ?? '{}').phase;
export const isAdopted = (pool) => pool.metadata.annotations?.[ADOPTED] === 'true';
export const isReplacement = (claim) => COMMAND in claim.metadata.labels;
export const isTouched = (node) => phaseOf(node) || taintsOf(node).some((key) => key.includes('kube-ebb'));

export const nodeNames = (lab) =>
  lab.nodes
    .all()
    .map(({ metadata }) => metadata.name)
    .sort();
export const launches = (lab) =>
  lab.events
    .filter(({ type, object }) => type === 'ADDED' && object.kind === lab.world.kinds.claim)
    .map(({ object }) => object);

/** Guarantee 7: no taint, no record and no replacement that is still ebb's. */
export const isClean = (lab) => !lab.nodes.all().some(isTouched) && !lab.claims.all().some(isReplacement);

export const allRunning = (lab, count) =>
  lab.pods.all().filter(({ metadata, status }) => status.phase === 'Running' && !metadata.deletionTimestamp).length ===
  count;

/** The most objects of a kind of which `holds` was true at once, over the whole test. */
export function mostAtOnce(lab, kind, holds) {
  const now = new Set();
  let most = 0;
  for (const { type, object } of lab.events.filter((event) => event.object.kind === kind)) {
    if (type !== 'DELETED' && holds(object)) now.add(object.metadata.uid);
    else now.delete(object.metadata.uid);
    most = Math.max(most, now.size);
  }
  return most;
}

export const isDisrupted = (node) => node.metadata.deletionTimestamp || taintsOf(node).includes('kube-ebb.io/draining');
export const isUnavailable = (pod) => pod.status.phase !== 'Running' && !pod.metadata.deletionTimestamp;

export async function memoryOf(lab) {
  const target = { apiVersion: 'v1', plural: 'configmaps', namespace: 'kube-system', name: 'kube-ebb' };
  const found = await lab.kube.get(target).catch(() => undefined);
  return found && JSON.parse(found.data.memory);
}
