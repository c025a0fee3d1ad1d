// What workload teams ask for on their pods, for as long as the platform lets them.
import type { PodFact } from '../../../protocol/cluster/facts.ts';
import { SKIP, WINDOW } from '../../../protocol/names.ts';
import type { Occasion } from '../../../protocol/policy/settings.ts';
import { compareText } from '../../../protocol/selectors.ts';
import { dueAt, lastCallOf } from '../reasons.ts';
import { msOf } from '../settings.ts';
import { isOpen, nextChange, windowOf, type Zoned } from '../timetable.ts';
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

const fallsDue = (occasion: Occasion) => occasion === 'expired' || occasion === 'drifted';

/** The delay counts from when the node fell due. A saving never falls due, so there it counts from `otherwise`. */
function latest({ machine, occasion }: Case, otherwise: number): number {
  const since = fallsDue(occasion) ? dueAt(machine, occasion) : otherwise;
  return Math.min(since + msOf(machine.settings['teams.maxDelay']), lastCallOf(machine, occasion));
}

type Wish = { key: string; text: string; window: Zoned };

/** When all are next open at once. */
function opensAt(wishes: Wish[], now: number): number {
  const each = [...new Map(wishes.map(({ text, window }) => [text, window])).values()];
  return isOpen({ each }, now) ? now : nextChange({ each }, now);
}

/** A window that would hold the node past the limit is passed over, and takes no other pod's with it. */
function metBy(limit: number, wishes: Wish[], now: number): Wish[] {
  if (opensAt(wishes, now) <= limit) return wishes;
  const met: Wish[] = [];
  for (const wish of wishes) if (opensAt([...met, wish], now) <= limit) met.push(wish);
  return met;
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

  const asked = pods.flatMap(({ key, shape }) => {
    const text = shape.wishes!.window;
    const window = text && windowOf(text, about.machine.settings.timeZone);
    return window ? [{ key, text, window }] : [];
  });
  const limit = latest(about, now);
  if (now >= limit) return undefined;
  const wishes = fallsDue(about.occasion) ? asked : metBy(limit, asked, now);
  const closed = wishes.find(({ window }) => !isOpen({ each: [window] }, now));
  if (!closed) return undefined;
  const others = wishes.some(({ text }) => text !== closed.text)
    ? ', and the other pods have windows of their own'
    : '';
  const says = `${closed.key} may be moved only ${closed.text}${others}`;
  return held({ code: 'team', control: WINDOW, says, pod: closed.key, until: Math.min(opensAt(wishes, now), limit) });
};
