// Faults of the executor that the simulation found, each cut down to its story.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { DO_NOT_DISRUPT, MARK_TAINT, RECORD, ZONE } from '../../protocol/names.ts';
import { machine, pool, workload } from '../support/objects.ts';
import { NOT_READY } from './cluster/karpenter.ts';
import { isDraining, isHealthy, nameOf, recordOf, setTaint } from './cluster/read.ts';
import { lagWatches, leaderOf } from './faults.ts';
import { beforeTaint, isClean, MINUTE, nodeNames, SECOND, simulate, until, writesOf } from './support.ts';

const small = { type: 'small', cpu: 2 };
const onlyDrift = (nodes) => pool('default', { budgets: [{ nodes }], disruption: { consolidateAfter: 'Never' } });
const evictions = (simulation) => writesOf(simulation, 'evict', 'pods');
const optOut = (store, node) =>
  store.update(store.get('nodes', node), { metadata: { annotations: { [DO_NOT_DISRUPT]: 'true' } } });
const cost = ({ store, cluster }) => store.all('nodes').reduce((sum, node) => sum + cluster.priceOf(node), 0);

test('when one node of a command is given back and the rest do not pay for its replacement, they stay too', async () => {
  const simulation = simulate(
    [pool(), machine('a', small), machine('b', small), workload('web', ['a', 'b'], { cpu: 1.5 })],
    { settings: { bootMs: 10 * SECOND } },
  );
  const [{ store }, before] = [simulation, cost(simulation)];
  await until(simulation, MINUTE, () => writesOf(simulation, 'create', 'nodeclaims').length > 0);
  optOut(store, 'b');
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

const GIVE_BACKS = {
  'a veto': () => {},
  'a stop': (simulation) => leaderOf(simulation).stop.abort(),
};
for (const [cause, bringAbout] of Object.entries(GIVE_BACKS)) {
  test(`a successor waits to see the evictions from a node given back at ${cause}, just before a crash`, async () => {
    const nodes = ['a', 'b'].map((name) => machine(name, { drifted: true }));
    const simulation = simulate([onlyDrift('1'), nodes, machine('c'), workload('web', ['a', 'b'])], {
      settings: { podStartMs: 20 * SECOND },
    });
    const { store, fleet } = simulation;
    beforeTaint(simulation, () => lagWatches(simulation, MINUTE, 30 * SECOND, 'pods'));
    await until(simulation, MINUTE, () => evictions(simulation).length > 0);
    const leader = leaderOf(simulation);
    // Its writes of the ConfigMap are slow, and it dies as the taint comes off.
    fleet.api.slowMs.configmaps = SECOND;
    store.listen(({ plural, before, after }) => {
      if (plural === 'nodes' && isDraining(before) && !isDraining(after) && !leader.dead) fleet.crash(leader, 250);
    });
    bringAbout(simulation);
    optOut(store, evictions(simulation)[0].before.spec.nodeName);
    await until(simulation, 5 * MINUTE, () => evictions(simulation).length === 2);
    const [first, second] = evictions(simulation);
    assert.ok(leader.dead && second.at > first.at + 20 * SECOND);
  });
}

test('when a node is given back after its replacement has pods, the next plan makes good the loss', async () => {
  const simulation = simulate([
    pool('default', { budgets: [{ nodes: '1' }] }),
    machine('a', small),
    machine('b', small),
    workload('web', ['a', 'b'], { cpu: 1.5 }),
  ]);
  const [{ store }, before] = [simulation, cost(simulation)];
  await until(simulation, MINUTE, () => evictions(simulation).length > 0);
  const kept = evictions(simulation)[0].before.spec.nodeName === 'a' ? 'b' : 'a';
  optOut(store, kept);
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
