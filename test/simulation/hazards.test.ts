// Hazards of working beside Karpenter. docs/guarantees.md lists them by id.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CORDON_TAINT, KARPENTER_DISRUPTED_TAINT } from '../../protocol/names.ts';
import { machine, NOW, pool, workload } from '../support/objects.ts';
import { hasTaint, isDraining, isHealthy, nameOf, setTaint, taintsOf, workloadsOn } from './cluster/read.ts';
import { bindOptedOutPod } from './meddling.ts';
import { beforeTaint, isClean, MINUTE, nodeNames, outcomes, SECOND, simulate } from './support.ts';
import { taintsAdded, until, writesOf } from './support.ts';

const drifting = [
  pool('default', { disruption: { consolidateAfter: 'Never' } }),
  [machine('old', { drifted: true }), machine('b'), workload('web', ['old', 'old'])],
];
const untilGone = (simulation) => until(simulation, 5 * MINUTE, () => outcomes(simulation).length > 0);

test("H2 a drain outlasts Karpenter's stripping of its own taint", async () => {
  const simulation = simulate(drifting, { settings: { podStartMs: MINUTE } });
  await simulation.run(50 * SECOND);
  const node = simulation.store.get('nodes', 'old');
  assert.deepEqual([isDraining(node), hasTaint(node, KARPENTER_DISRUPTED_TAINT)], [true, false]);
  await untilGone(simulation);
  assert.deepEqual([nodeNames(simulation), taintsAdded(simulation).length], [['b'], 1]);
});

test('H5 a node that was just built is left alone, and so is one that a pending pod needs', async () => {
  const [claim, node] = machine('young');
  for (const condition of claim.status.conditions) condition.lastTransitionTime = new Date(NOW).toISOString();
  const young = simulate([pool(), claim, node]);
  await until(young, MINUTE, () => nodeNames(young).length === 0);
  assert.ok(young.writes[0].at >= NOW + 30 * SECOND);

  const needed = simulate([pool(), machine('needed'), workload('web', [null])]);
  needed.cluster.scheduler.run = () => {};
  await needed.run(2 * MINUTE);
  assert.deepEqual([nodeNames(needed), taintsAdded(needed)], [['needed'], []]);
});

test('H6 a claim is deleted only once its node is empty, so Karpenter has no pod to launch for', async () => {
  const simulation = simulate(drifting, { settings: { podStopMs: 30 * SECOND } });
  const found = [];
  simulation.fleet.api.spies.add(({ verb }) => verb === 'delete' && found.push(workloadsOn(simulation.store, 'old')));
  await untilGone(simulation);
  assert.deepEqual([found, simulation.store.all('nodeclaims').map(nameOf)], [[[]], ['b']]);
});

test('H6 when a removal is followed by a launch for its pod, the workload is left alone', async () => {
  const nodes = ['a', 'b'].map((name) => machine(name, { type: 'small', cpu: 2 }));
  const simulation = simulate([pool(), nodes, workload('web', ['a', 'b'], { cpu: '500m' })], {
    settings: { bootMs: 20 * SECOND },
  });
  const { store, cluster, excuses } = simulation;
  // A rule that ebb cannot see keeps the two pods apart.
  const feasible = cluster.scheduler.feasible.bind(cluster.scheduler);
  cluster.scheduler.feasible = (pod) =>
    feasible(pod).filter(({ node }) => workloadsOn(store, nameOf(node)).length === 0);
  excuses.disturbedAt = Infinity;
  await simulation.run(10 * MINUTE);
  assert.equal(writesOf(simulation, 'evict', 'pods').length, 1);
  assert.equal(store.all('pods').filter(isHealthy).length, 2);
});

test("H10 a cordon that lands between ebb's read and its write survives the taint and the giving back", async () => {
  const simulation = simulate(drifting);
  const { store } = simulation;
  beforeTaint(simulation, () =>
    bindOptedOutPod(store, setTaint(store, store.get('nodes', 'old'), CORDON_TAINT, 'NoSchedule')),
  );
  await until(simulation, MINUTE, () => outcomes(simulation).length > 0 && isClean(simulation));
  assert.ok(hasTaint(taintsAdded(simulation)[0].after, CORDON_TAINT));
  assert.deepEqual(taintsOf(store.get('nodes', 'old')), [{ key: CORDON_TAINT, effect: 'NoSchedule' }]);
});

test('H12 only the claim is deleted, and neither it nor the node loses its finalizer or gains a deadline', async () => {
  const simulation = simulate(drifting);
  await untilGone(simulation);
  const writes = simulation.writes.filter(({ plural }) => plural.startsWith('node'));
  assert.deepEqual(
    [...new Set(writes.map(({ caller, plural }) => [caller.verb, plural].join(' ')))],
    ['patch nodes', 'delete nodeclaims'],
  );
  for (const { before, after } of writes) {
    assert.deepEqual(after.metadata.finalizers, before.metadata.finalizers);
    assert.equal(after.metadata.annotations?.['karpenter.sh/nodeclaim-termination-timestamp'], undefined);
  }
});

test.run();
