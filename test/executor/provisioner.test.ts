import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { provisionerHash } from '../../protocol/karpenter/hash.ts';
import { machine } from '../../protocol/karpenter/machine.ts';
import { adopt, handBack, standDown } from '../../protocol/karpenter/provisioner-handover.ts';
import { Provisioner, ProvisionerSpec, rehash } from '../../protocol/karpenter/provisioner.ts';
import { CARRIED, COMMAND, HASHED, PROVISIONER, PROVISIONER_HASH } from '../../protocol/names.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import { launch, SEEDED } from './support.ts';

const taints = ['keyValue1', 'keyValue2'].map((key) => ({ key, effect: 'NoExecute' }));
const BASE = {
  annotations: { keyAnnotation: 'valueAnnotation', keyAnnotation2: 'valueAnnotation2' },
  labels: { keyLabel: 'valueLabel', keyLabel2: 'valueLabel2', 'testing/cluster': 'unspecified' },
  taints,
  startupTaints: taints,
  kubeletConfiguration: { maxPods: 10 },
};
const BASE_HASH = '775825888864018614';
const hashWith = (change) => provisionerHash(ProvisionerSpec.parse({ ...BASE, ...change }));
const raw = (spec, annotations = {}) => ({
  metadata: { name: 'default', uid: 'uid', resourceVersion: '7', generation: 1, annotations },
  spec,
});

test("T2 each hashed field changes the hash to Karpenter's", () => {
  const rows = [
    [{}, BASE_HASH],
    [{ annotations: { ...BASE.annotations, keyAnnotationTest: 'valueAnnotationTest' } }, '8291486979066679783'],
    [{ labels: { ...BASE.labels, keyLabelTest: 'valueLabelTest' } }, '13084558173553732887'],
    [{ taints: [{ key: 'keytest2Taint', effect: 'NoExecute' }] }, '2448241124432930761'],
    [{ startupTaints: [{ key: 'keytest2StartupTaint', effect: 'NoExecute' }] }, '6798849987795493190'],
    [{ kubeletConfiguration: { maxPods: 30 } }, '12466819533084384505'],
  ];
  for (const [change, hash] of rows) assert.equal(hashWith(change), hash);
});

test('T3 T4 no other field does, and nor does order', () => {
  const changes = [
    { limits: { resources: { cpu: '10' } }, weight: 3 },
    { consolidation: { enabled: true }, ttlSecondsAfterEmpty: 1, ttlSecondsUntilExpired: 2 },
    { requirements: [{ key: 'a', operator: 'Exists' }], provider: { a: 1 }, providerRef: { name: 'b' } },
    { taints: taints.toReversed(), labels: Object.fromEntries(Object.entries(BASE.labels).toReversed()) },
  ];
  for (const change of changes) assert.equal(hashWith(change), BASE_HASH);
});

test("T1 the hash is written when it is missing or known to be stale, and never over Karpenter's", () => {
  const written = (annotations) => rehash(Provisioner.parse(raw(BASE, annotations)))?.metadata.annotations;
  const current = { [PROVISIONER_HASH]: BASE_HASH, [HASHED]: `${BASE_HASH}@1` };
  assert.deepEqual(written({}), current);
  assert.deepEqual(written({ [PROVISIONER_HASH]: '5', [HASHED]: '5@0' }), current);
  assert.deepEqual(written({ [PROVISIONER_HASH]: '6', [HASHED]: '5@0' }), { ...current, [PROVISIONER_HASH]: '6' });
  assert.equal(written(current), undefined);
});

test("a Machine carries its Provisioner's template, hash and provider", () => {
  const spec = { ...BASE, provider: { subnet: 'a' }, providerRef: { name: 'b' } };
  const made = machine(Provisioner.parse(raw(spec)), launch('new'), 'abc');
  assert.deepEqual(made.metadata.labels, { ...BASE.labels, [PROVISIONER]: 'default', [COMMAND]: 'abc' });
  assert.deepEqual(made.metadata.annotations, {
    ...BASE.annotations,
    'compatibility.karpenter.sh/provider': '{"subnet":"a"}',
    [PROVISIONER_HASH]: BASE_HASH,
  });
  const { kubelet, machineTemplateRef, startupTaints } = made.spec;
  assert.deepEqual([kubelet, machineTemplateRef, startupTaints], [{ maxPods: 10 }, { name: 'b' }, taints]);
});

function merged(target, patch) {
  if (typeof patch !== 'object') return patch;
  const entries = Object.entries({ ...target, ...patch }).filter(([, value]) => value !== null);
  return Object.fromEntries(entries.map(([key, value]) => [key, key in patch ? merged(target?.[key], value) : value]));
}
const after = (object, ...steps) =>
  steps.reduce((each, step) => merged(each, step(Provisioner.parse(each)) ?? {}), object);
const factOf = (object) => new Reducer().reduce('Provisioner', object).fact;
const rulesOf = ({ lifetimeMs, consolidateAfterMs, onlyWhenEmpty }) => [lifetimeMs, consolidateAfterMs, onlyWhenEmpty];

test('whatever the switches, ebb obeys them once adopted, and release restores them exactly', () => {
  const switches = fc.record(
    {
      ttlSecondsAfterEmpty: fc.nat(2),
      ttlSecondsUntilExpired: fc.nat(2),
      consolidation: fc.constantFrom({}, { enabled: true }, { enabled: false }),
    },
    { requiredKeys: [], noNullPrototype: true },
  );
  const property = fc.property(switches, (spec) => {
    const taken = after(raw(spec), adopt);
    assert.deepEqual([factOf(taken).adopted, factOf(taken).fenced], [true, true]);
    assert.deepEqual(rulesOf(factOf(taken)), rulesOf(factOf(raw(spec))));
    assert.equal(adopt(Provisioner.parse(taken)), undefined);
    const back = after(taken, standDown, adopt, standDown, handBack);
    assert.deepEqual([back.spec, Object.keys(back.metadata.annotations)], [spec, [PROVISIONER_HASH]]);
  });
  fc.assert(property, SEEDED);
});

test('a switch that is set again lifts the fence, and wins over those that it excludes', () => {
  const taken = after(raw({ ttlSecondsAfterEmpty: 30, ttlSecondsUntilExpired: 60 }), adopt);
  const synced = { ...taken, spec: { consolidation: { enabled: true } } };
  assert.equal(factOf(synced).fenced, false);
  for (const steps of [[handBack], [adopt, handBack]])
    assert.deepEqual(after(synced, ...steps).spec, { ttlSecondsUntilExpired: 60, ...synced.spec });
});

test('release refuses to lose switches that it cannot read', () => {
  assert.throws(() => after(raw({}, { [CARRIED]: '{"ttl":3}' }), handBack), /cannot be read/);
});

test.run();
