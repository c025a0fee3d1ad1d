import { hasStatus } from '../../../actors/kubernetes/errors.ts';
import { parseDuration } from '../../../protocol/duration.ts';
import { DO_NOT_DISRUPT, KARPENTER_DISRUPTED_TAINT } from '../../../protocol/names.ts';
import { canonicalTolerations, tolerates } from '../../../protocol/selectors.ts';
import { condition, holds, isDaemon, isFinished, withConditions } from '../objects.ts';
import type { Node, NodeClaim, Pod } from '../objects.ts';
import { settingFor, type Simulation } from '../simulation.ts';
import { FINALIZER } from './launch.ts';

const DISRUPTED = { key: KARPENTER_DISRUPTED_TAINT, value: '', effect: 'NoSchedule' };
const DRAIN_POLL_MS = 300;

export const withoutFinalizer = ({ metadata }: Node | NodeClaim) => ({
  metadata: { finalizers: metadata.finalizers?.filter((name) => name !== FINALIZER) },
});

/** Takes a deleted claim through Karpenter's steps: delete the node, taint it, drain it, shut down, let both go. */
export async function terminate(simulation: Simulation, claim: NodeClaim): Promise<number | void> {
  const { api, nodeOf } = simulation.world;
  const node = nodeOf(claim);
  if (node && !node.metadata.deletionTimestamp) return api.delete(node);
  if (node && !node.spec.taints?.some(({ key }) => key === DISRUPTED.key)) {
    return api.update(node, { spec: { taints: [...(node.spec.taints ?? []), DISRUPTED] } });
  }
  // Karpenter does not wait for the pods of a node that is not Ready.
  if (node && holds(node, 'Ready') && !(await drain(simulation, claim, node))) return DRAIN_POLL_MS;

  const remainingMs = simulation.remainingMs(claim, 'shutdown', settingFor(simulation.settings.shutdownMs, claim));
  if (remainingMs > 0 && !holds(claim, 'InstanceTerminating')) {
    await api.update(claim, { status: { conditions: withConditions(claim, condition('InstanceTerminating')) } });
  }
  if (remainingMs > 0) return remainingMs;
  const last = node ?? claim;
  await api.update(last, withoutFinalizer(last));
}

const mustLeave = (pod: Pod) =>
  !isFinished(pod) &&
  !pod.metadata.ownerReferences?.some(({ kind }) => kind === 'Node') &&
  !tolerates(canonicalTolerations(pod.spec.tolerations ?? []), DISRUPTED);

/** Evicts workloads, then daemons. Returns whether the node is empty. */
async function drain(simulation: Simulation, claim: NodeClaim, node: Node): Promise<boolean> {
  const { api, podsOn } = simulation.world;
  const pods = podsOn(node.metadata.name).filter(mustLeave);
  const workloads = pods.filter((pod) => !isDaemon(pod));
  const graceMs = parseDuration(claim.spec.terminationGracePeriod ?? '') ?? Infinity;
  const overdue = simulation.remainingMs(claim, 'grace', graceMs) === 0;
  for (const pod of workloads.length > 0 ? workloads : pods) {
    if (overdue) await api.reap(pod);
    else if (!pod.metadata.deletionTimestamp && pod.metadata.annotations?.[DO_NOT_DISRUPT] !== 'true') {
      await api.evict(pod).catch((error: unknown) => {
        if (!hasStatus(error, 404, 409, 429, 500)) throw error;
      });
    }
  }
  return pods.length === 0;
}
