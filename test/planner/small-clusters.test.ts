// Reductions of what users of other autoscalers report, each with one right answer.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { HOSTNAME, INSTANCE_TYPE, KARPENTER_DISRUPTED_TAINT } from '../../protocol/names.ts';
import { expression, instanceType, machine, pool, stateOf, workload } from '../support/objects.ts';
import { asking } from '../support/workers.ts';
import { anchor, CATALOG, LARGE, planned } from './support.ts';

const beside = (app) => ({
  affinity: {
    podAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app } } },
      ],
    },
  },
});

for (const nodes of ['1', '100%']) {
  for (const [names, cpu, price, after] of [
    [['a', 'b'], 3, 0.36, 360_000],
    [['a', 'b'], 3, 0.361, 400_000],
    [['a', 'b', 'c'], 2.5, 0.4, 400_000],
    [['a', 'b', 'c'], 2.5, 0.54, 540_000],
    [['a', 'b', 'c'], 2.5, 0.541, 600_000],
  ] as const) {
    test(`${names.length} nodes at $0.20 end at ${after} with a large one at $${price} and a budget of ${nodes}`, async () => {
      const plan = await planned(
        [
          pool('default', { budgets: [{ nodes }] }),
          names.map((name) => machine(name)),
          workload('web', names, { cpu }),
        ],
        [instanceType('medium'), instanceType('large', { cpu: 8, price })],
      );
      assert.equal(plan.cost.after, after);
    });
  }
}

for (const key of [KARPENTER_DISRUPTED_TAINT, 'ToBeDeletedByClusterAutoscaler']) {
  test(`the pods of a node tainted ${key} keep their room, and are not ebb's to evict`, async () => {
    const taken = machine('a', { taints: [{ key, effect: 'NoSchedule' }] });
    const objects = [pool(), taken, machine('b'), workload('web', ['a'], { cpu: 3 })];
    assert.deepEqual((await planned(objects)).removed, []);
    const willing = [{ pods: ['default/web-0'], allowed: 1 }];
    const { evict, stuck } = await asking(stateOf(objects, CATALOG)).task('evict', { willing });
    assert.deepEqual([evict, stuck], [[], []]);
  });
}

test("a StatefulSet's terminating pod keeps its node, unless it was scaled away", async () => {
  const [owner, pod] = workload('db', ['a'], { kind: 'StatefulSet', terminating: true });
  assert.match((await planned([pool(), machine('a'), owner, pod])).why('a').message, /db-0 is restarting/);
  owner.spec.replicas = 0;
  assert.deepEqual((await planned([pool(), machine('a'), owner, pod])).removed, ['a']);
});

test("a StatefulSet's pod that is leaving a cordoned node keeps room elsewhere", async () => {
  const db = workload('db', ['a'], { kind: 'StatefulSet', terminating: true, cpu: 3 });
  assert.deepEqual((await planned([pool(), machine('a', { cordoned: true }), machine('b'), db])).removed, []);
});

test('a drifted node is replaced when a gap would take a pod but not the one that must run beside it', async () => {
  const pair = [workload('db', ['a'], { cpu: 0.5 }), workload('web', ['a'], { cpu: 1, spec: beside('db') })];
  const plan = await planned([pool(), machine('a', { drifted: true }), machine('b'), anchor('b', 3.4), pair]);
  assert.deepEqual([plan.removed, plan.launched], [['a'], ['small']]);
});

test('pods that need each other are not blamed on prices', async () => {
  const pair = [workload('db', ['a'], { spec: beside('web') }), workload('web', ['a'], { spec: beside('db') })];
  assert.match((await planned([pool(), machine('a', LARGE), pair])).why('a').message, /no node that a pool can launch/);
});

test('a replacement of unknown price is not counted as free', async () => {
  const plan = await planned([
    pool('default', { requirements: [expression(INSTANCE_TYPE, 'In', 'unlisted')] }),
    machine('a', { drifted: true }),
    machine('b', { type: 'unlisted' }),
    workload('web', ['a', 'b'], { cpu: 3 }),
  ]);
  assert.deepEqual([plan.launched, plan.cost.before, plan.cost.after], [['unlisted'], 200_000, null]);
});

test.run();
