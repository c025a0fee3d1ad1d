import { parseDuration } from '../../../protocol/duration.ts';
import { holds, isDaemon, type Node, type NodeClaim } from '../objects.ts';
import type { Simulation } from '../simulation.ts';
import { maintainPool, markDrift, notePodEvent } from './conditions.ts';
import { bringUp, FINALIZER } from './launch.ts';
import { Provisioner } from './provision.ts';
import { isNodePool } from './template.ts';
import { terminate, withoutFinalizer } from './terminate.ts';

/** Stands in for Karpenter and its cloud, in all but Karpenter's own choice of nodes to disrupt. */
export function simulateProvider(simulation: Simulation): void {
  const { world } = simulation;
  const { api, pools, claims, nodes, pods } = world;
  const claimOfNode = new Map<string, string>();
  const provisioner = new Provisioner(simulation);
  const hadPodEvent = new Set<string>();

  async function runClaim(claim: NodeClaim): Promise<number | void> {
    const { name, finalizers = [], deletionTimestamp, creationTimestamp } = claim.metadata;
    if (deletionTimestamp) return finalizers.includes(FINALIZER) ? terminate(simulation, claim) : undefined;
    if (!finalizers.includes(FINALIZER)) {
      return api.update(claim, { metadata: { finalizers: [...finalizers, FINALIZER] } });
    }
    const expiresAt = Date.parse(creationTimestamp!) + (parseDuration(claim.spec.expireAfter ?? '') ?? Infinity);
    if (expiresAt <= Date.now()) return api.delete(claim);
    if (!holds(claim, 'Initialized'))
      return Math.min((await bringUp(simulation, claim)) ?? Infinity, expiresAt - Date.now());
    // With its switches off, the older Karpenter notes nothing on a Machine.
    if (claim.kind === 'Machine') return;
    await markDrift(world, claim);
    if (hadPodEvent.delete(name)) await notePodEvent(world, claim);
    return expiresAt - Date.now();
  }

  /** Deleting a node deletes its claim. */
  async function runNode(node: Node): Promise<void> {
    if (!node.metadata.deletionTimestamp || !node.metadata.finalizers?.includes(FINALIZER)) return;
    const claim = claims.get(claimOfNode.get(node.metadata.name) ?? '');
    if (!claim) await api.update(node, withoutFinalizer(node));
    else if (!claim.metadata.deletionTimestamp) await api.delete(claim);
  }

  simulation.control(pools, async (pool) => (isNodePool(pool) ? maintainPool(world, pool) : undefined));
  simulation.control(nodes, runNode);
  simulation.control(pods, (pod) => provisioner.consider(pod));
  const claimReconciler = simulation.control(claims, runClaim);

  claims.listen(({ type, object: { metadata, status } }) => {
    if (type === 'DELETED') claimOfNode.delete(status?.nodeName ?? '');
    else if (status?.nodeName) claimOfNode.set(status.nodeName, metadata.name);
  });
  pools.listen(() => claims.keys().forEach((name) => claimReconciler.touch(name)));
  nodes.listen(({ object }) => claimReconciler.touch(claimOfNode.get(object.metadata.name) ?? ''));
  pods.listen(({ object: pod, previous }) => {
    const claim = claimOfNode.get(pod.spec.nodeName ?? '');
    const bound = previous && !previous.spec.nodeName;
    const leaving = pod.metadata.deletionTimestamp && !previous?.metadata.deletionTimestamp;
    if (!claim || isDaemon(pod) || !(bound || leaving)) return;
    hadPodEvent.add(claim);
    claimReconciler.touch(claim);
  });
}
