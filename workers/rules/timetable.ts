// Whether windows are open, and when that changes. They go by the clock on the wall: an hour that daylight saving skips
// does not happen, and one that it repeats happens twice.
import { Memo } from '../../protocol/memo.ts';
import { DAY_MS, parseWindow, type Window } from '../../protocol/policy/window.ts';

/** No zone changes its offset at any other time than on a quarter hour. */
const QUARTER_MS = 900_000;
const HORIZON_MS = 400 * DAY_MS;

const formats = new Memo<string, Intl.DateTimeFormat>(100);
const offsets = new Memo<string, number>(10_000);
const windows = new Memo<string, ReturnType<typeof parseWindow>>(1000);
const changes = new Memo<string, number>(1000);

function offsetAt(timeZone: string, time: number): number {
  return offsets.get(`${timeZone} ${Math.floor(time / QUARTER_MS)}`, () => {
    const format = formats.get(timeZone, () => new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }));
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    return (sign === '-' ? -60_000 : 60_000) * (60 * Number(hours) + Number(minutes));
  });
}

export type Zoned = Window & { timeZone: string };

/** `undefined` if it cannot be read. `timeZone` stands in if it names none. */
export function windowOf(text: string, timeZone: string): Zoned | undefined {
  const window = windows.get(text, parseWindow);
  return 'unreadable' in window ? undefined : { timeZone, ...window };
}

function wallClock({ timeZone }: Zoned, time: number): [day: number, sinceMidnight: number] {
  const wall = time + offsetAt(timeZone, time);
  const day = Math.floor(wall / DAY_MS);
  return [day, wall - day * DAY_MS];
}

function covers(window: Zoned, time: number): boolean {
  const { weekdays, dates: [first, last] = [-Infinity, Infinity], hours: [from, to] = [0, DAY_MS] } = window;
  // The epoch began on a Thursday.
  const beginsOn = (day: number) => day >= first && day <= last && (weekdays?.includes((day + 4) % 7) ?? true);
  const [day, ms] = wallClock(window, time);
  return from < to ? beginsOn(day) && ms >= from && ms < to : ms >= from ? beginsOn(day) : ms < to && beginsOn(day - 1);
}

/** The next moment at which `covers` may change its answer. */
function nextEdge(window: Zoned, time: number): number {
  const [, ms] = wallClock(window, time);
  const edge = time - ms + Math.min(...[...(window.hours ?? []), DAY_MS].filter((one) => one > ms));
  const clocksChange = offsetAt(window.timeZone, edge) !== offsetAt(window.timeZone, time);
  return clocksChange ? Math.min(edge, (Math.floor(time / QUARTER_MS) + 1) * QUARTER_MS) : edge;
}

/** Open while all of `each` are, and one of `some` if there are any, and `none` is. */
export type Timetable = { each?: Zoned[]; some?: Zoned[]; none?: Zoned[] };

export function isOpen({ each = [], some = [], none = [] }: Timetable, time: number): boolean {
  const coversIt = (window: Zoned) => covers(window, time);
  return each.every(coversIt) && (some.length === 0 || some.some(coversIt)) && !none.some(coversIt);
}

/** When it next opens, or closes if it is open. `Infinity` if that is over a year away. */
export function nextChange(timetable: Timetable, now: number): number {
  return changes.get(JSON.stringify([Math.floor(now / 60_000), timetable]), () => {
    const [all, wasOpen] = [Object.values(timetable).flat(), isOpen(timetable, now)];
    for (let time = now; time < now + HORIZON_MS; time = Math.min(...all.map((window) => nextEdge(window, time))))
      if (isOpen(timetable, time) !== wasOpen) return time;
    return Infinity;
  });
}
