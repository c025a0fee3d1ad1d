// Leaves a workload alone for a while after ebb has moved it. Nodes that have to go do not wait for that.
import type { PodFact } from '../../../protocol/cluster/facts.ts';
import { msOf } from '../settings.ts';
import { held, podsToMove, workloadOf, type Control, type Scene } from './control.ts';

/** A controller makes a successor within this long of the pod's going. */
export const SUCCEEDS_WITHIN_MS = 120_000;

const movedAt = ({ history, state }: Scene, { shape }: PodFact) =>
  history.moved[workloadOf(shape, state)]?.at ?? -Infinity;

/** Whether the pod may have been made in place of one that ebb evicted. */
export const isSuccessor = (scene: Scene, pod: PodFact) => pod.createdAt <= movedAt(scene, pod) + SUCCEEDS_WITHIN_MS;

export const cooldown: Control = (scene, about) => {
  const ms = msOf(about.machine.settings.cooldown);
  if (ms === 0 || (about.occasion !== 'underutilized' && about.occasion !== 'misplaced')) return undefined;
  const [last] = podsToMove(scene, about)
    .map((pod) => ({ pod: pod.key, until: movedAt(scene, pod) + ms }))
    .filter(({ until }) => scene.now < until)
    .sort((a, b) => b.until - a.until || (a.pod < b.pod ? -1 : 1));
  return (
    last && held({ code: 'cooldown', control: 'cooldown', says: `the workload of ${last.pod} was just moved`, ...last })
  );
};
