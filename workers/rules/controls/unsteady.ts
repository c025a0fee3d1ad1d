// Holds still while much of the cluster is in trouble. Whatever ebb itself has set in motion is not counted.
import { lastCallOf } from '../reasons.ts';
import { amountOf } from '../settings.ts';
import { held, perScene, type Control } from './control.ts';
import { isSuccessor } from './cooldown.ts';

/** Every pod is Pending for a moment. */
const PENDING_AFTER_MS = 60_000;

const notReadyNodes = perScene(({ machines, state }) => ({
  what: 'nodes are NotReady',
  all: state.tables.nodes.size,
  count: machines.filter(
    ({ node, claim, initialized, deleting, record }) =>
      initialized && !node!.ready && !deleting && !record && !claim?.command,
  ).length,
}));

const pendingPods = perScene((scene) => ({
  what: 'pods are Pending',
  all: scene.state.pods.size,
  count: scene.podsOn('').filter((pod) => {
    const isWaiting = !pod.terminating && !pod.shape.unforecastable && scene.now - pod.createdAt >= PENDING_AFTER_MS;
    return isWaiting && pod.shape.role === 'workload' && !isSuccessor(scene, pod);
  }).length,
}));

const MEASURES = [
  ['holdStill.notReadyNodes', notReadyNodes],
  ['holdStill.pendingPods', pendingPods],
] as const;

export const unsteady: Control = (scene, { machine, occasion }) => {
  for (const [control, measure] of MEASURES) {
    const limit = machine.settings[control];
    if (limit === null) continue;
    const [{ what, all, count }, until] = [measure(scene), lastCallOf(machine, occasion)];
    const most = amountOf(limit, all);
    // Dead nodes that run nothing would otherwise hold each other for ever.
    const isDeadWeight = occasion === 'empty' && !machine.node?.ready;
    if (count > most && scene.now < until && !isDeadWeight)
      return held({ code: 'unsteady', control, says: `${count} ${what}`, lifts: `when at most ${most} are`, until });
  }
  return undefined;
};
