// PodDisruptionBudgets and the Eviction API.
import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../../actors/kubernetes/errors.ts';
import { controllerOf, isDeleting, isHealthy, isReady, matches, pdbOf } from './read.ts';

export function updateBudgets({ store }) {
  for (const pdb of store.all('poddisruptionbudgets')) {
    const pods = store.all('pods').filter((pod) => matches(pdb.spec.selector, pod));
    const expectedPods = (pods[0] && controllerOf(store, pods[0])?.spec.replicas) ?? 0;
    const currentHealthy = pods.filter(isHealthy).length;
    const desiredHealthy = Math.max(0, expectedPods - pdb.spec.maxUnavailable);
    const disruptionsAllowed = Math.max(0, currentHealthy - desiredHealthy);
    const status = { ...pdb.status, expectedPods, currentHealthy, desiredHealthy, disruptionsAllowed };
    if (!isDeepStrictEqual(status, pdb.status)) store.update(pdb, { status });
  }
}

export function mayEvict(store, pod) {
  const status = pdbOf(store, pod)?.status;
  if (!status || isDeleting(pod) || pod.status.phase === 'Pending') return 'freely';
  if (!isReady(pod) && status.desiredHealthy > 0 && status.currentHealthy >= status.desiredHealthy) return 'freely';
  return status.disruptionsAllowed > 0 ? 'at a cost' : undefined;
}

export function evict(store, pod) {
  const [may, pdb] = [mayEvict(store, pod), pdbOf(store, pod)];
  if (!may) throw new ApiError(429, "Cannot evict pod as it would violate the pod's disruption budget.");
  if (may === 'at a cost') store.update(pdb, { status: { disruptionsAllowed: pdb.status.disruptionsAllowed - 1 } });
  store.delete(pod);
}
