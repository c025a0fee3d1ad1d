// When the platform lets each reason act.
import type { Occasion, Settings } from '../../../protocol/policy/settings.ts';
import { isOpen, nextChange, windowOf, type Timetable } from '../timetable.ts';
import { held, type Control } from './control.ts';

/** `undefined` if no window is about the occasion. */
export function timetableOf({ windows, timeZone }: Settings, occasion: Occasion): Timetable | undefined {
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
