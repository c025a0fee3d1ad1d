// Faults of the executor that the simulation found, each cut down to its story.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { DO_NOT_DISRUPT, MARK_TAINT, RECORD, ZONE } from '../../protocol/names.ts';
import { machine, pool, workload } from '../support/objects.ts';
import { isHealthy, nameOf, recordOf, setTaint } from './cluster/read.ts';
import { lagWatches, leaderOf } from './faults.ts';
import { beforeTaint, isClean, MINUTE, nodeNames, SECOND, simulate, until, writesOf } from './support.ts';

const small = { type: 'small', cpu: 2 };
const onlyDrift = (nodes) => pool('default', { budgets: [{ nodes }], disruption: { consolidateAfter: 'Never' } });
const evictions = (simulation) => writesOf(simulation, 'evict', 'pods');
const cost = ({ store, cluster }) => store.all('nodes').reduce((sum, node) => sum + cluster.priceOf(node), 0);

test('when one node of a command is given back and the rest do not pay for its replacement, they stay too', async () => {
  const simulation = simulate(
    [pool(), machine('a', small), machine('b', small), workload('web', ['a', 'b'], { cpu: 1.5 })],
    { settings: { bootMs: 10 * SECOND } },
  );
  const [{ store }, before] = [simulation, cost(simulation)];
  await until(simulation, MINUTE, () => writesOf(simulation, 'create', 'nodeclaims').length > 0);
  store.update(store.get('nodes', 'b'), { metadata: { annotations: { [DO_NOT_DISRUPT]: 'true' } } });
  await simulation.run(2 * MINUTE);
  assert.deepEqual([nodeNames(simulation), cost(simulation), isClean(simulation)], [['a', 'b'], before, true]);
});

test("a taint of another leader's that takes the same place waits for it", async () => {
  const nodes = ['a', 'b'].map((name) => machine(name, { drifted: true }));
  const simulation = simulate([onlyDrift('1'), nodes, machine('c'), workload('web', ['a']), workload('api', ['b'])], {
    settings: { podStopMs: 10 * SECOND },
  });
  const { store, clock, excuses } = simulation;
  beforeTaint(simulation, () =>
    clock.after(100, () => {
      const [first, second] = store.all('nodes').toSorted((one) => (recordOf(one)?.phase === 'draining' ? -1 : 0));
      const record = { ...recordOf(first), id: 'theirs', since: clock.now() };
      const annotations = { [RECORD]: JSON.stringify(record) };
      excuses.contestedAt = clock.now();
      store.update(second, { metadata: { annotations }, spec: { taints: first.spec.taints } });
    }),
  );
  await until(simulation, 2 * MINUTE, () => nodeNames(simulation).length === 1);
  const [first, second] = evictions(simulation);
  assert.ok(second.at > first.at + 10 * SECOND);
});

test('a successor keeps room for a StatefulSet pod that its predecessor evicted and that is still stopping', async () => {
  const simulation = simulate(
    [
      [onlyDrift('2'), machine('a', { ...small, drifted: true }), machine('b', small), machine('spare', small)],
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

test('a successor waits to see the evictions from a node that its predecessor gave back', async () => {
  const nodes = ['a', 'b'].map((name) => machine(name, { drifted: true }));
  const simulation = simulate([onlyDrift('1'), nodes, machine('c'), workload('web', ['a', 'b'])], {
    settings: { podStartMs: 20 * SECOND },
  });
  const { store, fleet } = simulation;
  beforeTaint(simulation, () => lagWatches(simulation, MINUTE, 30 * SECOND, 'pods'));
  await until(simulation, MINUTE, () => evictions(simulation).length > 0);
  const [leader, first] = [leaderOf(simulation), evictions(simulation)[0].before.spec.nodeName];
  leader.stop.abort();
  await until(simulation, MINUTE, () => leader.dead);
  store.update(store.get('nodes', first), { metadata: { annotations: { [DO_NOT_DISRUPT]: 'true' } } });
  fleet.start('executor');
  await until(simulation, 5 * MINUTE, () => evictions(simulation).length === 2);
});

test('a node stays while it is the only place for the successor of a pod that is still stopping', async () => {
  const [zoneB, inZoneA] = [{ zone: 'zone-b' }, { nodeSelector: { [ZONE]: 'zone-a' } }];
  const simulation = simulate(
    [
      [onlyDrift('2'), machine('a', { drifted: true }), machine('next'), machine('far', zoneB)],
      [workload('db', ['a'], { kind: 'StatefulSet', spec: inZoneA }), workload('web', ['next'])],
    ],
    { settings: { podStopMs: MINUTE } },
  );
  const { store } = simulation;
  await until(simulation, MINUTE, () => evictions(simulation).length > 0);
  setTaint(store, store.get('nodes', 'next'), MARK_TAINT, 'PreferNoSchedule');
  store.update(store.get('nodeclaims', 'next'), {
    status: { conditions: store.get('nodeclaims', 'a').status.conditions },
  });
  await until(simulation, 5 * MINUTE, () => !store.find('nodes', 'a') && !store.find('nodes', 'next'));
  assert.ok(!store.all('nodeclaims').some((claim) => nameOf(claim).startsWith('karpenter')));
});

test('nothing is launched for a place that is held by a deletion that hangs', async () => {
  const simulation = simulate([
    [onlyDrift('1'), machine('hangs', small), machine('old', { drifted: true }), workload('web', ['old'], { cpu: 3 })],
    workload('precious', ['hangs'], { annotations: { [DO_NOT_DISRUPT]: 'true' } }),
  ]);
  simulation.store.delete(simulation.store.get('nodeclaims', 'hangs'));
  await simulation.run(MINUTE);
  assert.deepEqual(writesOf(simulation, 'create', 'nodeclaims'), []);
  assert.match(simulation.heard.report.blockers[0].message, /held by hangs/);
});

test.run();
