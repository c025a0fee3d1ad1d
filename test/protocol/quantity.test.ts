import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { formatAmount, parseAmount, parseMillis } from '../../protocol/quantity.ts';

const SEEDED = { seed: 1, numRuns: 500 };

test('quantities are read in ebb’s units, rounded up', () => {
  const rows = [
    ['cpu', '100m', 100],
    ['cpu', '0.1', 100],
    ['cpu', 1.1, 1100],
    ['cpu', '.5', 500],
    ['cpu', '+2.', 2000],
    ['cpu', '1n', 1],
    ['cpu', '1500001u', 1501],
    ['cpu', 1e-7, 1],
    ['memory', '1.5Gi', 1610612736],
    ['memory', '0.1Gi', 107374183],
    ['memory', '0.5M', 500000],
    ['memory', '129e6', 129000000],
    ['memory', 129e6, 129000000],
    ['memory', '1E3', 1000],
    ['memory', '1E', 1e18],
    ['memory', '100m', 1],
    ['memory', '0Ki', 0],
    ['memory', '1e999', 2 ** 63],
  ];
  for (const [resource, quantity, amount] of rows) assert.equal(parseAmount(resource, quantity), amount, `${quantity}`);
});

test('what is not a quantity is refused', () => {
  const rows = [
    '',
    '.',
    'Gi',
    '1K',
    '1ki',
    '1gi',
    '1GB',
    '1 Gi',
    '1,5',
    '1.2.3',
    '1e',
    '1e1.5',
    '1Mie3',
    '0x10',
    '--1',
    NaN,
    Infinity,
  ];
  for (const text of [...rows, '1e999999999', '9'.repeat(1e6)])
    assert.equal(parseMillis(text), undefined, `${text}`.slice(0, 20));
});

test('a negative quantity is no amount', () => {
  assert.equal(parseMillis('-1.5'), -1500n);
  assert.equal(parseAmount('cpu', '-1m'), undefined);
});

test('every suffix scales exactly', () => {
  const scales = { m: 1n, '': 1000n, k: 10n ** 6n, G: 10n ** 12n, e5: 10n ** 8n, Ki: 1000n << 10n, Ti: 1000n << 40n };
  const property = fc.property(
    fc.bigInt(0n, 10n ** 9n),
    fc.constantFrom(...Object.keys(scales)),
    (thousandths, suffix) => {
      const text = `${thousandths / 1000n}.${String(thousandths % 1000n).padStart(3, '0')}${suffix}`;
      assert.equal(parseMillis(text), (thousandths * scales[suffix] + 999n) / 1000n);
    },
  );
  fc.assert(property, SEEDED);
});

test('a formatted amount reads back the same', () => {
  const property = fc.property(fc.constantFrom('cpu', 'memory'), fc.maxSafeNat(), (resource, amount) => {
    assert.equal(parseAmount(resource, formatAmount(resource, amount)), amount);
  });
  fc.assert(property, SEEDED);
});

test.run();
