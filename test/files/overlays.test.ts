import assert from 'node:assert/strict';
import { test } from 'uvu';
import { applyOverlays } from '../../protocol/prices/overlays.ts';

const offering = (zone, capacityType, price) => ({ zone, capacityType, price, available: true });
const TYPE = {
  name: 'small',
  labels: { family: 's' },
  capacity: { cpu: 2000, memory: 100 },
  allocatable: { cpu: 1900, memory: 90 },
  offerings: [offering('a', 'on-demand', 1000), offering('a', 'spot', 400), offering('b', 'spot', null)],
};
const is = (key, value) => [{ key, operator: 'In', values: [value] }];
const SPOT = is('karpenter.sh/capacity-type', 'spot');
const by = (amount, percent = false) => ({ adjustment: { amount, percent } });
const apply = (overlays, type = TYPE) =>
  applyOverlays(
    [type],
    overlays.map((overlay, index) => ({ name: `o${index}`, weight: 0, requirements: [], capacity: {}, ...overlay })),
    { team: 'shop' },
  )[0];

const CASES = {
  'a price replaces the old one, known or not': [[{ price: 7, requirements: SPOT }], [1000, 7, 7]],
  'a percentage leaves an unknown price unknown': [[by(-25, true)], [750, 300, null]],
  'a price never falls below zero': [[by(-500)], [500, 0, null]],
  "the pool's labels and the type's select": [
    [{ ...by(1), requirements: [...is('team', 'shop'), ...is('family', 's')] }],
    [1001, 401, null],
  ],
  'a label that is absent does not': [[{ ...by(1), requirements: is('other', 'x') }], [1000, 400, null]],
  'the heaviest wins and they do not add up': [
    [by(1), { ...by(10), weight: 5, requirements: SPOT }],
    [1001, 410, null],
  ],
  'of two that clash at one weight, the first by name is ignored altogether': [
    [by(1), { ...by(10), requirements: SPOT }],
    [1000, 410, null],
  ],
};
for (const [name, [overlays, prices]] of Object.entries(CASES)) {
  test(`overlays: ${name}`, () =>
    assert.deepEqual(
      apply(overlays).offerings.map(({ price }) => price),
      prices,
    ));
}

test('overlays: resources are added to the whole type, and huge pages come out of its memory', () => {
  const { capacity, allocatable } = apply([{ requirements: SPOT, capacity: { 'hugepages-2Mi': 30 } }]);
  assert.deepEqual(capacity, { cpu: 2000, memory: 100, 'hugepages-2Mi': 30 });
  assert.deepEqual(allocatable, { cpu: 1900, memory: 60, 'hugepages-2Mi': 30 });
});

test('overlays: a price for every zone is split where one names a zone', () => {
  const everywhere = { ...TYPE, offerings: [offering(null, 'spot', 400)] };
  const { offerings } = apply([{ price: 900, requirements: is('topology.kubernetes.io/zone', 'a') }], everywhere);
  assert.deepEqual(offerings, [offering('a', 'spot', 900), offering(null, 'spot', 400)]);
});

test.run();
