// Faults of the executor that the simulation found, each cut down to its story.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { DO_NOT_DISRUPT } from '../../protocol/names.ts';
import { machine, pool, workload } from '../support/objects.ts';
import { NOT_READY } from './cluster/karpenter.ts';
import { isHealthy, nameOf, setConditions } from './cluster/read.ts';
import { leaderOf } from './faults.ts';
import { optOut } from './meddling.ts';
import { evictions, isClean, MINUTE, nodeNames, onlyDrift, simulate, SMALL, until, writesOf } from './support.ts';

const cost = ({ store, cluster }) => store.all('nodes').reduce((sum, node) => sum + cluster.priceOf(node), 0);

test('a successor keeps room for a StatefulSet pod that its predecessor evicted and that is still stopping', async () => {
  const simulation = simulate(
    [
      [onlyDrift('2'), machine('a', { ...SMALL, drifted: true }), machine('b', SMALL), machine('spare', SMALL)],
      [workload('db', ['a'], { kind: 'StatefulSet', cpu: 1.5 }), workload('web', ['b'], { cpu: 1.5 })],
    ],
    { settings: { podStopMs: MINUTE } },
  );
  const { store, fleet } = simulation;
  await until(simulation, MINUTE, () => evictions(simulation).length > 0);
  fleet.crash(leaderOf(simulation), 250);
  const { status } = store.get('nodeclaims', 'a');
  store.update(store.get('nodeclaims', 'b'), { status: { conditions: status.conditions } });
  await until(simulation, 5 * MINUTE, () => !store.find('nodes', 'a') && !store.find('nodes', 'b'));
  await until(simulation, MINUTE, () => store.all('pods').filter(isHealthy).length === 2);
  assert.ok(!store.all('nodeclaims').some((claim) => nameOf(claim).startsWith('karpenter')));
});

test('when a node is given back after its replacement has pods, the next plan makes good the loss', async () => {
  const simulation = simulate([
    pool('default', { budgets: [{ nodes: '1' }] }),
    machine('a', SMALL),
    machine('b', SMALL),
    workload('web', ['a', 'b'], { cpu: 1.5 }),
  ]);
  const [{ store }, before] = [simulation, cost(simulation)];
  await until(simulation, MINUTE, () => evictions(simulation).length > 0);
  const kept = evictions(simulation)[0].before.spec.nodeName === 'a' ? 'b' : 'a';
  optOut(store, store.get('nodes', kept));
  await until(simulation, MINUTE, () => nodeNames(simulation).length === 2);
  assert.ok(cost(simulation) > before);
  await until(simulation, 10 * MINUTE, () => cost(simulation) <= before && isClean(simulation));
  assert.ok(nodeNames(simulation).includes(kept));
});

test('an unreachable node goes although its pods never finish terminating', async () => {
  const lost = machine('lost', { drifted: true, ready: false, taints: [{ key: NOT_READY, effect: 'NoSchedule' }] });
  const simulation = simulate([onlyDrift('1'), lost, machine('b'), workload('db', ['lost'], { kind: 'StatefulSet' })]);
  await until(simulation, 10 * MINUTE, () => nodeNames(simulation).length === 1);
  const [[eviction], [deletion]] = [evictions(simulation), writesOf(simulation, 'delete', 'nodeclaims')];
  assert.equal(Math.round((deletion.at - eviction.at) / MINUTE), 5);
  await until(simulation, MINUTE, () => simulation.store.all('pods').some(isHealthy));
});

test('nothing is launched for a place that is held by a deletion that hangs', async () => {
  const simulation = simulate([
    [onlyDrift('1'), machine('hangs', SMALL), machine('old', { drifted: true }), workload('web', ['old'], { cpu: 3 })],
    workload('precious', ['hangs'], { annotations: { [DO_NOT_DISRUPT]: 'true' } }),
  ]);
  simulation.store.delete(simulation.store.get('nodeclaims', 'hangs'));
  await simulation.run(MINUTE);
  assert.deepEqual(writesOf(simulation, 'create', 'nodeclaims'), []);
  assert.match(simulation.heard.report.blockers[0].message, /held by hangs/);
});

test('a command goes on when its replacement drifts before it is used', async () => {
  const nodes = ['a', 'b', 'c'];
  const simulation = simulate([
    [onlyDrift('1'), nodes.map((name) => machine(name, { drifted: true }))],
    workload('web', nodes, { cpu: 3 }),
  ]);
  const { store } = simulation;
  const launched = () => store.all('nodeclaims').filter((claim) => !nodes.includes(nameOf(claim)));
  await until(simulation, MINUTE, () => evictions(simulation).length > 0);
  for (const claim of launched()) setConditions(store, claim, { Drifted: true });
  await until(simulation, 1.5 * MINUTE, () => !nodeNames(simulation).some((name) => nodes.includes(name)));
});

test.run();
