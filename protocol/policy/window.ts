// A window of wall-clock time, as the configuration and pod annotations write it: `mon-fri 22:00-06:00 Europe/Berlin`.

export const DAY_MS = 86_400_000;

/** Hours that pass midnight belong to the day on which they begin. */
export type Window = {
  /** Sunday is 0. */
  weekdays?: number[];
  /** The first and the last, in days since the epoch. */
  dates?: [number, number];
  /** In milliseconds since midnight. */
  hours?: [from: number, to: number];
  timeZone?: string;
};

const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const MAX_LENGTH = 200;

/** Abbreviations are refused, since Intl takes BST for Bangladesh. */
export function isTimeZone(name: string): boolean {
  try {
    return /\/|^utc$/i.test(name) && Boolean(new Intl.DateTimeFormat('en', { timeZone: name }));
  } catch {
    return false;
  }
}

function weekdaysOf(word: string): number[] | undefined {
  const weekdays: number[] = [];
  for (const range of word.toLowerCase().split(',')) {
    const ends = range.split('-').map((day) => WEEKDAYS.findIndex((name) => day.length > 2 && name.startsWith(day)));
    const [first = -1, last = first] = ends;
    if (ends.length > 2 || ends.includes(-1)) return undefined;
    for (let ahead = 0; ahead <= (last - first + 7) % 7; ahead++) weekdays.push((first + ahead) % 7);
  }
  return weekdays;
}

function datesOf(word: string): Window['dates'] {
  const dayOf = (date: string) => (new Date(date).toJSON()?.startsWith(`${date}T`) ? Date.parse(date) / DAY_MS : NaN);
  const [first = NaN, last = first, ...more] = word.split('..').map(dayOf);
  return first <= last && more.length === 0 ? [first, last] : undefined;
}

function hoursOf(word: string): Window['hours'] {
  const [, ...parts] = /^(\d\d?):([0-5]\d)-(\d\d?):([0-5]\d)$/.exec(word) ?? [];
  const msAt = (at: number) => 60_000 * (60 * Number(parts[at]) + Number(parts[at + 1]));
  const [from, to] = [msAt(0), msAt(2)];
  return from < DAY_MS && to <= DAY_MS && from !== to ? [from, to] : undefined;
}

const PARTS = {
  weekdays: weekdaysOf,
  dates: datesOf,
  hours: hoursOf,
  timeZone: (word: string) => (isTimeZone(word) ? word : undefined),
};

/** Each part may be left out, and they may come in any order. `unreadable` is the first word that is no new part. */
export function parseWindow(text: string): Window | { unreadable: string } {
  if (text.length > MAX_LENGTH) return { unreadable: text.slice(0, 20) };
  const words = text.replace(/–/g, '-').replace(/\s*(-|,|\.\.)\s*/g, '$1');
  const window: Window = {};
  for (const word of words.trim().split(/\s+/)) {
    const part = Object.entries(PARTS).find(([name, read]) => !(name in window) && read(word));
    if (!part) return { unreadable: word };
    Object.assign(window, { [part[0]]: part[1](word) });
  }
  return (window.weekdays ?? window.dates ?? window.hours) ? window : { unreadable: text };
}
