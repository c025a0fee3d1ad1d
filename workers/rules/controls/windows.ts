// When the platform lets each reason act.
import type { Occasion, Settings } from '../../../protocol/policy/settings.ts';
import { compareText } from '../../../protocol/selectors.ts';
import { isOpen, nextChange, windowOf, type Timetable } from '../timetable.ts';
import { held, OCCASIONS, timeText, type Control, type Scene } from './control.ts';

/** `undefined` if no window is about the occasion. */
function timetableOf({ windows, timeZone }: Settings, occasion: Occasion): Timetable | undefined {
  const about = windows.filter(({ reasons }) => reasons?.includes(occasion) ?? true);
  const read = (kind: 'allow' | 'deny') => about.flatMap((one) => (one[kind] && windowOf(one[kind], timeZone)) || []);
  return about.length > 0 ? { some: read('allow'), none: read('deny') } : undefined;
}

export const windows: Control = ({ now }, { machine: { settings }, occasion }) => {
  const timetable = settings.windows.length > 0 && timetableOf(settings, occasion);
  if (!timetable || isOpen(timetable, now)) return undefined;
  const until = nextChange(timetable, now);
  const says = `no window is open for the reason ${occasion}${until < Infinity ? '' : ', and none opens within a year'}`;
  return held({ code: 'window', control: 'windows', says, until });
};

/** For one pool and some reasons. `changesAt` is when it next opens, or closes if it is open; `null` if not within a year. */
export type NextWindow = { pool: string | null; reasons: Occasion[]; open: boolean; changesAt: string | null };

export function nextWindows({ machines, now }: Scene): NextWindow[] {
  const found = new Map<string, NextWindow>();
  for (const [pool = null, settings] of new Map(machines.map(({ poolName, settings }) => [poolName, settings]))) {
    for (const occasion of OCCASIONS) {
      const timetable = timetableOf(settings, occasion);
      if (!timetable || (occasion === 'misplaced' && !settings['deprovisioners.misplacement'])) continue;
      const [open, change] = [isOpen(timetable, now), nextChange(timetable, now)];
      const key = JSON.stringify([pool, open, change]);
      if (!found.has(key))
        found.set(key, { pool, reasons: [], open, changesAt: change < Infinity ? timeText(change) : null });
      found.get(key)!.reasons.push(occasion);
    }
  }
  return [...found.values()].sort((a, b) => compareText(a.pool ?? '', b.pool ?? ''));
}
