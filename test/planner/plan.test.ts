import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CREATED, instanceType, machine, node, NOW, pdb, pod, pool, volume, workload } from '../support/objects.ts';
import { anchor, CATALOG, inCommand, planned } from './support.ts';

const HOUR = 3_600_000;
const ago = (ms) => new Date(NOW - ms).toISOString();
const roomy = [machine('b'), anchor('b')];

const held = [
  { code: 'pdb', given: [workload('web', ['a']), pdb('web')], names: 'default/web' },
  { code: 'no-controller', given: pod('bare', { node: 'a' }), names: 'default/bare' },
  { code: 'opt-out', given: anchor('a'), names: 'do-not-disrupt' },
  { code: 'unforecastable', given: workload('web', ['a'], { spec: { schedulerName: 'volcano' } }), names: 'volcano' },
  { code: 'volume', given: workload('db', ['a'], { claims: ['absent'] }), names: 'default/absent' },
  { code: 'volume', given: [volume('data'), workload('db', ['a', 'a'], { claims: ['data'] })], names: 'ReadWriteOnce' },
  { code: 'taint', given: workload('web', ['a'], { spec: { tolerations: [{ operator: 'Exists' }] } }), names: 'again' },
];
for (const { code, given, names } of held) {
  test(`a node is kept as ${code}, naming ${names}`, async () => {
    const { why } = await planned(
      [pool(), machine('a'), machine('b'), anchor('b', '2'), given],
      [instanceType('medium')],
    );
    assert.equal(why('a').code, code);
    assert.ok(why('a').message.includes(names), why('a').message);
  });
}

const policies = [
  { disruption: { consolidationPolicy: 'WhenEmpty' }, removed: ['empty'] },
  { disruption: { consolidateAfter: 'Never' }, removed: [] },
  { disruption: { consolidateAfter: '30m' }, removed: ['empty', 'a'] },
  { disruption: { consolidateAfter: '2h' }, removed: [] },
  { budgets: [{ nodes: '0', reasons: ['Empty'] }, { nodes: '1' }], removed: ['a'] },
  { budgets: [{ nodes: '0', schedule: '0 23 * * *', duration: '2h' }], removed: [] },
  { budgets: [{ nodes: '0', schedule: '0 23 * * *', duration: '1h' }], removed: ['empty', 'a'] },
];
for (const { removed, ...settings } of policies) {
  test(`${JSON.stringify(settings)} removes ${JSON.stringify(removed)}`, async () => {
    const quiet = { lastPodEventAt: ago(HOUR) };
    const plan = await planned([
      pool('default', settings),
      machine('a', quiet),
      machine('empty', quiet),
      roomy,
      workload('web', ['a']),
    ]);
    assert.deepEqual(plan.removed, removed);
  });
}

test('D5 100 empty drifted nodes go in one command', async () => {
  const { commands } = await planned([
    pool(),
    Array.from({ length: 100 }, (_, n) => machine(`n${n}`, { drifted: true })),
  ]);
  assert.deepEqual(
    commands.map(({ reason, remove }) => [reason, remove.length]),
    [['drifted', 100]],
  );
});

test('D7 a drifted node whose type is sold out is split over three', async () => {
  const catalog = [instanceType('large', { cpu: 8, available: false }), instanceType('three', { cpu: 3 })];
  const plan = await planned(
    [pool(), machine('a', { type: 'large', cpu: 8, drifted: true }), workload('web', ['a', 'a', 'a'], { cpu: 2 })],
    catalog,
  );
  assert.deepEqual(plan.launched, ['three', 'three', 'three']);
});

test('a drifted node is no destination, and its replacement is already the cheap shape', async () => {
  const plan = await planned([
    pool(),
    ['a', 'b', 'c'].map((name) => machine(name, { drifted: true })),
    workload('web', ['a', 'b', 'c'], { cpu: 1 }),
  ]);
  assert.equal(plan.commands.flatMap(({ moves }) => moves).length, 3);
  assert.deepEqual([plan.removed.length, plan.cost.after], [3, 200_000]);
});

test('nor is a drifted node that is held', async () => {
  const objects = [
    machine('a'),
    machine('b'),
    workload('web', ['a', 'b'], { cpu: 1.2 }),
    machine('held', { drifted: true }),
    anchor('held'),
  ];
  const { commands } = await planned([pool(), objects], [instanceType('medium')]);
  assert.deepEqual(
    commands.flatMap(({ moves }) => moves.map(({ to }) => to === 'held')),
    [false],
  );
});

test('E3 the node that expired first goes first, and before a drifted one', async () => {
  const expired = (name, hours) => machine(name, { expireAfter: '24h', createdAt: ago(hours * HOUR) });
  const objects = [
    machine('a', { drifted: true }),
    expired('c', 25),
    expired('d', 30),
    workload('web', ['a', 'c', 'd']),
  ];
  assert.deepEqual((await planned([pool('default', { budgets: [{ nodes: '1' }] }), roomy, objects])).removed, [
    'd',
    'c',
    'a',
  ]);
});

test('E6 a pod that fits nowhere holds an expiring node only until the deadline', async () => {
  const after = (hours) =>
    planned([
      pool(),
      machine('a', { cpu: 32, expireAfter: '100h', createdAt: ago(hours * HOUR), type: 'gone' }),
      workload('web', ['a'], { spec: { nodeSelector: { only: 'here' } } }),
    ]);
  assert.equal((await after(99)).why('a').code, 'no-other-node');
  const [{ reason, unplaced }] = (await after(100)).commands;
  assert.deepEqual([reason, unplaced[0].pod], ['expired', 'default/web-0']);
});

test('a node that is not Ready holds a place, but may use it', async () => {
  const one = pool('default', { budgets: [{ nodes: '1' }] });
  assert.deepEqual((await planned([one, machine('a'), machine('down', { ready: false })])).removed, ['down', 'a']);
  assert.equal(
    (await planned([one, machine('a'), machine('down', { ready: false }), anchor('down')])).why('a').code,
    'budget',
  );
});

test('room is kept for a pending pod and for the pods of a command in flight', async () => {
  const others = [pool(), machine('a'), workload('web', ['a'], { cpu: 2 }), machine('b'), anchor('b', '1')];
  const only = [instanceType('medium')];
  assert.deepEqual((await planned(others, only)).removed, ['a']);
  assert.deepEqual((await planned([others, workload('late', [null], { cpu: 2 })], only)).removed, []);
  assert.deepEqual(
    (await planned([others, machine('c', inCommand('draining')), workload('api', ['c'], { cpu: 2 })], only)).removed,
    [],
  );
});

test('without Karpenter it says which nodes could go, and never a control-plane node', async () => {
  const control = node('cp', { labels: { 'node-role.kubernetes.io/control-plane': '' }, cordoned: true });
  const plan = await planned([control, node('a'), node('b'), workload('web', ['a', 'b'])], []);
  assert.deepEqual([plan.removed.length, plan.why('cp').code], [1, 'control-plane']);
});

test('a run leaves alone a pool that a preview plans for', async () => {
  const objects = [pool('default', { adopted: false }), machine('a', { createdAt: CREATED })];
  assert.deepEqual((await planned(objects)).removed, ['a']);
  assert.equal((await planned(objects, CATALOG, { mode: 'live' })).why('a').code, 'not-adopted');
});

test.run();
