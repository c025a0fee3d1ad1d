import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { parseDuration } from '../../protocol/duration.ts';

test('durations are read as Go reads them', () => {
  const rows = {
    '0': 0,
    '-0': 0,
    '0s': 0,
    '720h': 2_592_000_000,
    '1h30m': 5_400_000,
    '1.5h': 5_400_000,
    '.5s': 500,
    '5.s': 5000,
    '+5ms': 5,
    '-1m1s': -61_000,
    '1s1h1s': 3_602_000,
    '1500us': 1.5,
    '1000µs': 1,
    '1000μs': 1,
    '1000000ns': 1,
    '2562047h': 9_223_369_200_000,
  };
  for (const [text, ms] of Object.entries(rows)) assert.equal(parseDuration(text), ms, text);
});

test('what Go refuses is refused', () => {
  const rows = [
    '',
    '-',
    '10',
    '00',
    '1d',
    '1H',
    's',
    '.s',
    '1h30',
    '5m garbage',
    ' 5m',
    '1h 5m',
    '1h-5m',
    '1e3s',
    'Never',
    '2562048h',
  ];
  for (const text of rows) assert.equal(parseDuration(text), undefined, text);
});

test('parts add up, and nothing may follow them', () => {
  const units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  const parts = fc.array(fc.tuple(fc.nat(9999), fc.constantFrom(...Object.keys(units))), {
    minLength: 1,
    maxLength: 6,
  });
  const property = fc.property(parts, fc.stringMatching(/^[^s]$/), (some, extra) => {
    const text = some.flat().join('');
    assert.equal(
      parseDuration(text),
      some.reduce((sum, [count, unit]) => sum + count * units[unit], 0),
    );
    assert.equal(parseDuration(text + extra), undefined);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.run();
