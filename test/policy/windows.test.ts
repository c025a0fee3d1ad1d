import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { parseWindow } from '../../protocol/policy/window.ts';
import { isOpen, nextChange, windowOf } from '../../workers/rules/timetable.ts';

/** The next `count` times at which the window opens or closes. */
function changes(text, from, count) {
  const [timetable, times] = [{ some: [windowOf(text, 'UTC')] }, [Date.parse(from)]];
  while (times.length <= count) times.push(nextChange(timetable, times.at(-1)));
  return times.slice(1).map((time) => new Date(time).toISOString().slice(5, 16));
}

// In 2026 Berlin skips 02:00-03:00 on 29 March, and repeats it on 25 October.
const CHANGES = [
  [
    'a night across the change to summer time is an hour shorter',
    '22:00-06:00 Europe/Berlin',
    '2026-03-28T12:00Z',
    ['03-28T21:00', '03-29T04:00'],
  ],
  [
    'and one across the change back an hour longer',
    '22:00-06:00 Europe/Berlin',
    '2026-10-24T12:00Z',
    ['10-24T20:00', '10-25T05:00'],
  ],
  [
    'a window that begins in the skipped hour opens when that is over',
    '02:30-04:00 Europe/Berlin',
    '2026-03-28T12:00Z',
    ['03-29T01:00', '03-29T02:00'],
  ],
  ['one within it waits a day', '02:15-02:45 Europe/Berlin', '2026-03-28T12:00Z', ['03-30T00:15']],
  [
    'one within the repeated hour opens twice',
    '02:15-02:45 Europe/Berlin',
    '2026-10-24T12:00Z',
    ['10-25T00:15', '10-25T00:45', '10-25T01:15', '10-25T01:45'],
  ],
  [
    "Friday's night ends on Saturday",
    'Mon - Fri 22:00 – 6:00',
    '2026-01-09T12:00Z',
    ['01-09T22:00', '01-10T06:00', '01-12T22:00'],
  ],
  [
    'days wrap round the week',
    'sat-sun, wednesday',
    '2026-01-08T12:00Z',
    ['01-10T00:00', '01-12T00:00', '01-14T00:00'],
  ],
  [
    'dates include the last',
    '2026-12-20..2027-01-02 America/New_York',
    '2026-01-08T12:00Z',
    ['12-20T05:00', '01-03T05:00'],
  ],
];
for (const [name, text, from, expected] of CHANGES)
  test(name, () => assert.deepEqual(changes(text, from, expected.length), expected));

test('what is no window is refused', () => {
  const texts = [
    '',
    'UTC',
    'nightly',
    '9-17',
    '25:00-26:00',
    '09:00-09:00',
    'mon tue',
    'mon-fri BST',
    '2026-02-30',
    '2026-02-02..2026-02-01',
    '2026',
    'mo',
  ];
  for (const text of texts) assert.ok('unreadable' in parseWindow(text), text);
  fc.assert(
    fc.property(fc.string(), (text) => typeof parseWindow(text) === 'object'),
    { seed: 1 },
  );
});

test('a window agrees with the clock on the wall, minute by minute, around every kind of change of offset', () => {
  const shifts = [
    ['Europe/Berlin', '2026-03-29T01:00Z'],
    ['America/New_York', '2026-11-01T06:00Z'],
    ['Australia/Lord_Howe', '2026-04-04T15:00Z'],
    ['America/Santiago', '2026-09-06T04:00Z'],
    ['America/Havana', '2026-11-01T05:00Z'],
  ];
  const hhmm = fc.integer({ min: -12, max: 24 }).map((tens) => new Date(tens * 600_000).toISOString().slice(11, 16));
  const property = fc.property(
    fc.constantFrom(...shifts),
    hhmm,
    hhmm,
    fc.integer({ min: -200, max: 100 }),
    ([timeZone, shift], from, to, minutes) => {
      fc.pre(from !== to);
      const wall = new Intl.DateTimeFormat('en-GB', { timeZone, timeStyle: 'short' });
      const isWithin = (time, now = wall.format(time)) =>
        from < to ? from <= now && now < to : from <= now || now < to;
      const [timetable, start] = [
        { some: [windowOf(`${from}-${to}`, timeZone)] },
        Date.parse(shift) + minutes * 60_000,
      ];
      let change = start;
      while (isWithin(change) === isWithin(start)) change += 60_000;
      assert.deepEqual([isOpen(timetable, start), nextChange(timetable, start)], [isWithin(start), change]);
    },
  );
  fc.assert(property, { seed: 2, numRuns: 150 });
});

test.run();
