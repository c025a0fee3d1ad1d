// What workload teams ask for on their pods, for as long as the platform lets them.
import type { PodFact } from '../../../protocol/cluster/facts.ts';
import { SKIP, WINDOW } from '../../../protocol/names.ts';
import type { Occasion } from '../../../protocol/policy/settings.ts';
import { compareText } from '../../../protocol/selectors.ts';
import { dueAt, lastCallOf } from '../reasons.ts';
import { msOf } from '../settings.ts';
import { isOpen, nextChange, windowOf } from '../timetable.ts';
import { held, OCCASIONS, podsToMove, type Case, type Control } from './control.ts';

/** An annotation that cannot be read was meant to protect its pod, and so opts it out of everything. */
function optOutOf({ shape: { wishes } }: PodFact, occasion: Occasion) {
  const { skip, window } = wishes!;
  const skipped =
    skip
      ?.toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean) ?? [];
  const unreadable = (control: typeof SKIP | typeof WINDOW, text: string) =>
    ({ control, says: `has an annotation that cannot be read, "${text}"` }) as const;
  if (skipped.some((word) => !OCCASIONS.includes(word as Occasion))) return unreadable(SKIP, skip!);
  if (window !== undefined && !windowOf(window, 'UTC')) return unreadable(WINDOW, window);
  return skipped.includes(occasion)
    ? ({ control: SKIP, says: `opts out of the reason ${occasion}` } as const)
    : undefined;
}

/** The delay counts from when the node fell due. A saving never falls due, so there it counts from `otherwise`. */
function latest({ machine, occasion }: Case, otherwise: number): number {
  const since = occasion === 'expired' || occasion === 'drifted' ? dueAt(machine, occasion) : otherwise;
  return Math.min(since + msOf(machine.settings['teams.maxDelay']), lastCallOf(machine, occasion));
}

export const teams: Control = (scene, about) => {
  if (!scene.mayHaveWishes) return undefined;
  const { now } = scene;
  const pods = podsToMove(scene, about)
    .filter(({ shape }) => shape.wishes)
    .sort((a, b) => compareText(a.key, b.key));
  for (const pod of pods) {
    const [optOut, until] = [optOutOf(pod, about.occasion), latest(about, pod.createdAt)];
    if (optOut && now < until)
      return held({ ...optOut, code: 'team', says: `${pod.key} ${optOut.says}`, pod: pod.key, until });
  }

  const windows = pods.flatMap(({ key, shape: { wishes } }) => {
    const window = wishes!.window && windowOf(wishes!.window, about.machine.settings.timeZone);
    return window ? [{ key, text: wishes!.window!, window }] : [];
  });
  const closed = windows.find(({ window }) => !isOpen({ each: [window] }, now));
  if (!closed) return undefined;
  const each = [...new Map(windows.map(({ text, window }) => [text, window])).values()];
  const [opens, limit] = [nextChange({ each }, now), latest(about, now)];
  const isDue = about.occasion === 'expired' || about.occasion === 'drifted';
  if (isDue ? now >= limit : opens > limit) return undefined;
  const others = each.length > 1 ? ', and the other pods have windows of their own' : '';
  const says = `${closed.key} may be moved only ${closed.text}${others}`;
  return held({ code: 'team', control: WINDOW, says, pod: closed.key, until: Math.min(opens, limit) });
};
