// Lets Jobs run to their end. `checks/closing.ts` chooses the nodes that are closed to new pods meanwhile.
import type { NodeFact, PodFact } from '../../../protocol/cluster/facts.ts';
import type { Taint } from '../../../protocol/cluster/scheduling.ts';
import type { Blocker } from '../../../protocol/command.ts';
import { MARK_TAINT } from '../../../protocol/names.ts';
import type { Machine } from '../machines.ts';
import { lastCallOf } from '../reasons.ts';
import { msOf } from '../settings.ts';
import { held, HOUR_MS, podsToMove, type Control, type Scene } from './control.ts';

/** A node whose Jobs outlasted the deadline is not waited for again within this time. */
export const OUTWAITED_MS = 24 * HOUR_MS;

export const isJobs = ({ shape }: PodFact) => shape.owner?.kind === 'Job';
export const waitsForJobs = ({ settings }: Machine) => parseInt(settings['jobs.nodes']) > 0;

/** A closed node's mark is hard, and has for its value the second in which it was closed. */
export const isClosing = ({ key, effect }: Taint) => key === MARK_TAINT && effect === 'NoSchedule';

export function closedAt({ taints }: NodeFact): number | undefined {
  const taint = taints.find(isClosing);
  return taint && (1000 * Number(taint.value) || 0);
}

export const jobsDeadlineOf = ({ node, settings }: Machine) =>
  (closedAt(node!) ?? Infinity) + msOf(settings['jobs.deadline']);

export const isOutwaited = ({ history, now }: Scene, machine: Machine) =>
  now >= jobsDeadlineOf(machine) || now < (history.outwaited[machine.node!.uid]?.at ?? -Infinity) + OUTWAITED_MS;

export function heldByJob(machine: Machine, pod: string, until: number): Blocker {
  const isClosed = closedAt(machine.node!) !== undefined;
  return held({
    code: 'jobs',
    control: isClosed ? 'jobs.deadline' : 'jobs.nodes',
    says: `${pod} belongs to a Job${isClosed ? ', and the node is closed to new pods' : ''}`,
    lifts: `when its Jobs end${isClosed ? '' : `, or ${machine.settings['jobs.deadline']} after the node is closed`}`,
    until,
    pod,
  });
}

export const jobs: Control = (scene, about) => {
  const { machine, occasion } = about;
  if (!waitsForJobs(machine) || isOutwaited(scene, machine)) return undefined;
  const [pod] = podsToMove(scene, about)
    .filter(isJobs)
    .map(({ key }) => key)
    .sort();
  const until = Math.min(jobsDeadlineOf(machine), lastCallOf(machine, occasion));
  return pod !== undefined && scene.now < until ? heldByJob(machine, pod, until) : undefined;
};
