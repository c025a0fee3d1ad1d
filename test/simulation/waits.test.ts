// Faults that are too long for the lab, at their true lengths.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { machine, pdb, pool, workload } from '../support/objects.ts';
import { isHealthy, podsOf } from './cluster/read.ts';
import { failCalls, lagWatches } from './faults.ts';
import { bindOptedOutPod } from './meddling.ts';
import { beforeTaint, isClean, MINUTE, nodeNames, outcomes, SECOND, simulate } from './support.ts';
import { taintsAdded, until, writesOf } from './support.ts';

const onlyDrift = { disruption: { consolidateAfter: 'Never' } };

for (const throttledMs of [0, MINUTE]) {
  test(`H7 a do-not-disrupt pod binds 100 ms before the taint, and the API throttles for ${throttledMs / SECOND} s`, async () => {
    const objects = [
      pool('default', onlyDrift),
      machine('old', { drifted: true }),
      machine('b'),
      workload('web', ['old']),
    ];
    const rehearsal = simulate(objects);
    await until(rehearsal, MINUTE, () => taintsAdded(rehearsal).length > 0);

    const simulation = simulate(objects);
    const { clock, store } = simulation;
    const taintAt = taintsAdded(rehearsal)[0].at;
    let boundAt;
    clock.after(taintAt - 100 - clock.now(), () => {
      lagWatches(simulation, MINUTE, 30 * SECOND, 'pods');
      bindOptedOutPod(store, store.get('nodes', 'old'));
      boundAt = clock.now();
    });
    store.listen(() => {
      if (taintsAdded(simulation)[0]?.after.metadata.resourceVersion === `${store.version}`)
        failCalls(simulation, throttledMs, 'throttled', 1);
    });
    await simulation.run(3 * MINUTE);

    assert.equal(taintsAdded(simulation)[0].at - boundAt, 100);
    assert.deepEqual([nodeNames(simulation), isClean(simulation)], [['old', 'b'], true]);
    assert.deepEqual(writesOf(simulation, 'evict', 'pods'), []);
    assert.match(outcomes(simulation)[0].message, /opts out/);
  });
}

test('watches lag 30 s and the budget is one node: never two at once, also across a crash', async () => {
  const simulation = simulate([
    pool('default', { budgets: [{ nodes: '1' }] }),
    ['a', 'b', 'c'].map((name) => machine(name)),
  ]);
  const { fleet, clock } = simulation;
  lagWatches(simulation, 30 * MINUTE, 30 * SECOND);
  beforeTaint(simulation, () => clock.after(SECOND, () => fleet.crash(fleet.processes.get('executor'), 250)));
  await until(simulation, 30 * MINUTE, () => nodeNames(simulation).length === 0);
  const [taints, deletes] = [taintsAdded(simulation), writesOf(simulation, 'delete', 'nodeclaims')];
  assert.equal(taints.length, 3);
  for (const turn of [1, 2]) assert.ok(taints[turn].at >= deletes[turn - 1].at + 30 * SECOND);
});

test('StatefulSet pods under maxUnavailable 1 take 10 minutes each to stop: they go in turn, with no abort', async () => {
  const simulation = simulate(
    [
      [pool('default', onlyDrift), machine('old', { drifted: true }), machine('b')],
      [workload('db', ['old', 'old'], { kind: 'StatefulSet' }), pdb('db', { allowed: 1, pods: 2 })],
    ],
    { settings: { podStopMs: 10 * MINUTE } },
  );
  await until(simulation, 21 * MINUTE, () => outcomes(simulation).length > 0);
  const [[first, second], [deletion]] = [
    writesOf(simulation, 'evict', 'pods'),
    writesOf(simulation, 'delete', 'nodeclaims'),
  ];
  assert.equal(outcomes(simulation)[0].outcome, 'removed');
  assert.ok(second.at > first.at + 10 * MINUTE && deletion.at > second.at + 10 * MINUTE);
  await until(simulation, MINUTE, () => podsOf(simulation.store, 'db').filter(isHealthy).length === 2);
});

test('a replacement that is not Ready in 10 minutes is removed, nothing is drained, and the pool backs off', async () => {
  const simulation = simulate([pool(), machine('old', { drifted: true }), workload('web', ['old'])], {
    settings: { neverReady: true },
  });
  await simulation.run(14 * MINUTE);
  const [launches, [deletion]] = ['create', 'delete'].map((verb) => writesOf(simulation, verb, 'nodeclaims'));
  assert.deepEqual([launches.length, Math.round((deletion.at - launches[0].at) / MINUTE)], [1, 10]);
  assert.deepEqual(
    [nodeNames(simulation), isClean(simulation), writesOf(simulation, 'evict', 'pods')],
    [['old'], true, []],
  );
  const { failedPools } = JSON.parse(simulation.store.get('configmaps', 'kube-ebb').data.memory);
  assert.match(failedPools.default.message, /never became ready/);
});

test('H11 an empty node that has been NotReady for days and holds the only place is removed', async () => {
  const simulation = simulate([pool('default', { budgets: [{ nodes: '1' }] }), machine('broken', { ready: false })]);
  await until(simulation, MINUTE, () => nodeNames(simulation).length === 0);
});

test.run();
