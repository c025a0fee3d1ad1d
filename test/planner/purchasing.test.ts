import assert from 'node:assert/strict';
import { test } from 'uvu';
import { ONLY, EMPTY_MEMORY } from '../../protocol/cluster/state.ts';
import { ARCH, CAPACITY_TYPE, INSTANCE_TYPE, ZONE } from '../../protocol/names.ts';
import { loadCatalog } from '../../actors/files/catalog.ts';
import { expression, instanceType, machine, NOW, pool, stateOf, workload } from '../support/objects.ts';
import { asking } from '../support/workers.ts';
import { CATALOG, LARGE, planned } from './support.ts';

const oversized = (options = {}) => [machine('a', LARGE), workload('web', ['a'], { cpu: 1, ...options })];
const ON_DEMAND = expression(CAPACITY_TYPE, 'In', 'on-demand');

test('an oversized node is replaced by the cheapest that holds its pods', async () => {
  const plan = await planned([pool(), oversized()]);
  assert.deepEqual([plan.removed, plan.launched, plan.cost.after], [['a'], ['small'], 100_000]);
});

for (const [price, launched] of [
  [0.36, ['other']],
  [0.360001, []],
] as const) {
  test(`a replacement at $${price} for $0.40 is ${launched.length > 0 ? '' : 'not '}a saving of 10%`, async () => {
    const catalog = [instanceType('large', { cpu: 8 }), instanceType('other', { cpu: 8, price })];
    const plan = await planned([pool(), machine('a', LARGE), workload('web', ['a'], { cpu: 5 })], catalog);
    assert.deepEqual(plan.launched, launched);
  });
}

test('what deleting alone would save does not pay for a launch', async () => {
  const catalog = [instanceType('medium'), instanceType('other', { price: 0.19 })];
  const plan = await planned([pool(), machine('a'), machine('b'), workload('web', ['a', 'b'], { cpu: 1.5 })], catalog);
  assert.deepEqual([plan.removed.length, plan.launched], [1, []]);
});

test('a heavier pool is used before a cheaper one, unless it cannot take the pod', async () => {
  const only = (type) => [ON_DEMAND, expression(INSTANCE_TYPE, 'In', type)];
  const pools = (taints?) => [
    pool('default', { requirements: only('small') }),
    pool('heavy', { requirements: only('medium'), taints, spec: { weight: 10 } }),
  ];
  assert.deepEqual((await planned([pools(), oversized()])).launched, ['medium']);
  assert.deepEqual((await planned([pools([{ key: 'gpu', effect: 'NoSchedule' }]), oversized()])).launched, ['small']);
});

test('the old node and its replacement must be within the limits together', async () => {
  const limited = (cpu) => planned([pool('default', { spec: { limits: { cpu } } }), oversized()]);
  assert.deepEqual((await limited('11')).launched, ['small']);
  assert.equal((await limited('9')).why('a').code, 'limits');
});

test('a pod moves to another architecture only if it does not ask for its own', async () => {
  const catalog = [...CATALOG, instanceType('arm', { cpu: 2, price: 0.05, architecture: 'arm64' })];
  const mixed = [
    pool(),
    machine('other', { type: 'arm', cpu: 2, memory: 8, cordoned: true, labels: { [ARCH]: 'arm64' }, pool: 'gone' }),
  ];
  assert.deepEqual((await planned([mixed, oversized()], catalog)).launched, ['arm']);
  assert.deepEqual(
    (await planned([mixed, oversized({ spec: { nodeSelector: { [ARCH]: 'amd64' } } })], catalog)).launched,
    ['small'],
  );
});

test('a label that the pool requires gets the value that the pod selects', async () => {
  const requirements = [ON_DEMAND, expression('example.com/team', 'In', 'blue', 'green')];
  const nodeSelector = { 'example.com/team': 'green' };
  const plan = await planned([
    pool('default', { requirements }),
    machine('a', { ...LARGE, labels: nodeSelector }),
    workload('web', ['a'], { spec: { nodeSelector } }),
  ]);
  assert.deepEqual(plan.launches[0].labels, nodeSelector);
});

test('every alternative on a spot claim is large enough and cheap enough', async () => {
  const spot = (name, cpu, price) => instanceType(name, { cpu, price, capacityType: 'spot' });
  const catalog = [
    instanceType('large', { cpu: 8 }),
    spot('tiny', 1, 0.01),
    spot('best', 2, 0.04),
    spot('near', 2, 0.045),
    spot('big', 4, 0.05),
    spot('dear', 4, 0.39),
  ];
  const [one] = (await planned([pool('default', { requirements: [] }), oversized({ cpu: 1.5 })], catalog)).launches;
  assert.deepEqual([one.instanceType, one.capacityType, one.alternatives], ['best', 'spot', ['near', 'big']]);
});

test('no alternative breaks the limits while the old node still counts, so the executor admits the launch', async () => {
  const spot = (name, cpu, price) => instanceType(name, { cpu, price, capacityType: 'spot' });
  const catalog = [
    instanceType('large', { cpu: 8 }),
    spot('best', 2, 0.04),
    spot('near', 2, 0.045),
    spot('big', 4, 0.05),
  ];
  const objects = [pool('default', { requirements: [], spec: { limits: { cpu: '11' } } }), oversized()];
  const { commands } = await planned(objects, catalog);
  const [{ admitted }] = await asking(stateOf(objects, catalog)).task('admit', { commands });
  assert.deepEqual(admitted?.launch[0].alternatives, ['near']);
});

test('minValues is met within the saving, or nothing is launched', async () => {
  const atLeast = (minValues) =>
    planned([
      pool('default', { requirements: [ON_DEMAND, { ...expression(INSTANCE_TYPE, 'Exists'), minValues }] }),
      oversized(),
    ]);
  assert.deepEqual((await atLeast(2)).launches[0].alternatives, ['medium']);
  assert.deepEqual((await atLeast(3)).launched, []);
});

test('a launch with fewer types than minValues is not admitted', async () => {
  const requirements = [ON_DEMAND, { ...expression(INSTANCE_TYPE, 'Exists'), minValues: 2 }];
  const { plan, task } = asking(stateOf([pool('default', { requirements }), oversized()], CATALOG));
  const [[whole]] = (await plan()).waves;
  const narrow = { ...whole, launch: whole.launch.map((launch) => ({ ...launch, alternatives: [] })) };
  const answers = await task('admit', { commands: [narrow, whole] });
  assert.deepEqual(
    answers.map(({ refused }) => refused?.code),
    ['backoff', undefined],
  );
});

test('an offering that was sold out is passed over until its time is up', async () => {
  const state = stateOf(
    [pool('default', { requirements: [ON_DEMAND, expression(ZONE, 'In', 'zone-a')] }), oversized()],
    CATALOG,
  );
  const soldOut = { 'small@zone-a/on-demand': { until: NOW + 1000, failures: 1, message: '' } };
  state.apply({ table: 'memory', key: ONLY, fact: { ...EMPTY_MEMORY, soldOut } });
  const at = async (now) => (await asking(state, { now }).plan()).waves[0][0].launch[0].instanceType;
  assert.deepEqual([await at(NOW), await at(NOW + 1000)], ['medium', 'small']);
});

test('a drifted node that was given back for want of room counts on no gap again', async () => {
  const launchesAfter = async (message) => {
    const state = stateOf(
      [pool(), machine('a', { drifted: true }), machine('b'), workload('web', ['a', 'b'])],
      CATALOG,
    );
    const givenBack = { [state.tables.nodes.get('a').uid]: { until: NOW - 1, failures: 1, message } };
    state.apply({ table: 'memory', key: ONLY, fact: { ...EMPTY_MEMORY, givenBack } });
    const { commands } = await asking(state).task('replace', { nodes: ['a'], reason: 'drifted' });
    return commands[0].launch.length;
  };
  assert.equal(await launchesAfter('default/web-0 fits no other node: it needs 1000m of cpu (1 node)'), 1);
  assert.equal(await launchesAfter('ebb is stopping'), 0);
});

test('removing reserved capacity is no saving', async () => {
  const plan = await planned([pool(), machine('a', { capacityType: 'reserved' })]);
  assert.equal(plan.why('a').code, 'prepaid');
});

test('a reservation is used no further than it goes', async () => {
  const reserved = instanceType('small', { cpu: 2, price: 0.000001, capacityType: 'reserved', zones: ['zone-a'] });
  Object.assign(reserved.offerings[0], { ReservationCapacity: 1 });
  reserved.offerings.push(...CATALOG[0].offerings);
  const plan = await planned(
    [pool('default', { requirements: [] }), machine('a', LARGE), workload('web', ['a', 'a'], { cpu: 1.5 })],
    [reserved, CATALOG[2]],
  );
  assert.deepEqual(plan.launches.map(({ capacityType }) => capacityType).sort(), ['on-demand', 'reserved']);
});

test('with no price nothing is bought to consolidate, and a drifted node gets a type that its pool runs', async () => {
  assert.equal((await planned([pool(), oversized()], [])).why('a').code, 'unknown-price');
  const plan = await planned([pool(), machine('a', { drifted: true }), workload('web', ['a'])], []);
  assert.deepEqual([plan.launched, plan.cost.before], [['medium'], null]);
});

test('where no known type meets the pool, the provider is left to choose', async () => {
  const requirements = [ON_DEMAND, expression(INSTANCE_TYPE, 'NotIn', 'medium')];
  const [one] = (
    await planned(
      [pool('default', { requirements }), machine('a', { drifted: true }), workload('web', ['a', 'a'], { cpu: 1 })],
      [],
    )
  ).launches;
  assert.deepEqual([one.instanceType, one.requests.cpu], [null, 2000]);
});

test('built-in prices give a preview an estimate anywhere, and a run a purchase only in their region', async () => {
  const launched = async (zone, mode) => {
    const state = stateOf([
      pool(),
      machine('a', { type: 'm5.4xlarge', cpu: 16, memory: 60, zone }),
      workload('web', ['a'], { cpu: 1 }),
    ]);
    state.apply({ table: 'catalog', key: ONLY, fact: await loadCatalog() });
    const { waves, estimated } = await asking(state, { mode }).plan();
    const types = waves.flat().flatMap(({ launch }) => launch.map(({ instanceType }) => instanceType));
    assert.ok(!types.some((type) => type.startsWith('t')), 'no burstable type unless the pool shows that it wants one');
    return [types.length, estimated];
  };
  assert.deepEqual(await launched('eu-west-1a', 'preview'), [1, true]);
  assert.deepEqual(await launched('eu-west-1a', 'live'), [0, true]);
  assert.deepEqual(await launched('us-east-1a', 'live'), [1, false]);
});

test.run();
