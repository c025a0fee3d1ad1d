// A drift through three clusters, on one bus and on virtual time. `npm run canary` does the same on the lab.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { machine, pool, workload } from '../support/objects.ts';
import { nameOf } from './cluster/read.ts';
import { CATALOG } from './scenario.ts';
import { Simulation } from './simulation.ts';
import { isClean, MINUTE, nodeNames, SECOND, simulate, until, writesOf } from './support.ts';

const OLD = ['a', 'b', 'c'];
const stage = (cluster) => ({ clusters: [cluster], soak: '30s', readyWithin: '20s' });
const config = { stages: ['dev', 'eu', 'us'].map(stage) };

function fleet(devSettings = {}, file = config) {
  const objects = [pool(), OLD.map((name) => machine(name, { drifted: true })), workload('web', OLD, { cpu: 3 })];
  const dev = simulate(objects, { name: 'dev', config: file, settings: devSettings });
  const [eu, us] = ['eu', 'us'].map((name) => simulate(objects, { name, config: file, beside: dev }));
  return [dev, eu, us];
}

const touches = ({ writes }) => writes.filter(({ plural }) => plural !== 'configmaps');
const oldLeft = (simulation) => nodeNames(simulation).filter((name) => OLD.includes(name)).length;
const pausesOf = ({ store }) => JSON.parse(store.find('configmaps', 'kube-ebb')?.data.pauses ?? '{}');
const haltOf = (simulation) => pausesOf(simulation).active?.[0]?.message;

function resume({ store, clock }) {
  const pauses = JSON.stringify({ version: 1, active: [], resumedAt: new Date(clock.now()).toISOString() });
  store.update(store.get('configmaps', 'kube-ebb'), { data: { pauses } });
}

test('each cluster takes a canary, soaks, takes the rest and soaks again, and only then does the next begin', async () => {
  const clusters = fleet();
  await until(clusters[0], 10 * MINUTE, () => oldLeft(clusters[2]) === 0);
  let earlierEnded = -Infinity;
  for (const cluster of clusters) {
    const [launches, deletions] = ['create', 'delete'].map((verb) => writesOf(cluster, verb, 'nodeclaims'));
    assert.ok(touches(cluster)[0].at >= earlierEnded + 30 * SECOND);
    assert.ok(launches[1].at >= deletions[0].at + 30 * SECOND);
    assert.ok(deletions[2].at - deletions[1].at < 30 * SECOND);
    earlierEnded = deletions[2].at;
    await cluster.run(1);
  }
});

test('a template whose nodes never become Ready stops at the canary, until it is mended and resumed', async () => {
  const [dev, eu, us] = fleet({ neverReady: true });
  await dev.run(3 * MINUTE);
  assert.match(haltOf(dev), /the new node default-\S+ is not Ready after 20 s/);
  assert.deepEqual([writesOf(dev, 'create', 'nodeclaims').length, writesOf(dev, 'evict', 'pods')], [1, []]);
  assert.deepEqual([nodeNames(dev), isClean(dev), touches(eu), touches(us)], [OLD, true, [], []]);

  dev.cluster.settings.neverReady = false;
  await dev.run(MINUTE);
  assert.equal(oldLeft(dev), 3);
  resume(dev);
  await until(dev, MINUTE, () => oldLeft(dev) === 2);
  await dev.run(20 * SECOND);
  assert.equal(oldLeft(dev), 2, 'a new canary soaks');
  await until(dev, 3 * MINUTE, () => oldLeft(eu) < 3);
});

test('a template on which pods do not become Ready costs one node, also if the executor crashes', async () => {
  const [dev, eu, us] = fleet({ podStartMs: Infinity });
  await until(dev, MINUTE, () => oldLeft(dev) === 2);
  dev.fleet.crash(dev.fleet.processes.get('executor'), 40 * SECOND);
  await dev.run(3 * MINUTE);
  assert.match(haltOf(dev), /the moved pod default\/web-\S+ on default-\S+ is not Ready/);
  assert.deepEqual([oldLeft(dev), touches(eu), touches(us)], [2, [], []]);
});

test('silence means wait', async () => {
  const [dev, eu] = fleet();
  await until(dev, 3 * MINUTE, () => oldLeft(dev) === 0);
  dev.fleet.crash(dev.fleet.processes.get('ingest'), 2 * MINUTE);
  await dev.run(2 * MINUTE);
  assert.deepEqual(touches(eu), []);
  await until(dev, 2 * MINUTE, () => oldLeft(eu) < 3);
});

test('a monitor that may hear only its own cluster does not pass for the fleet', async () => {
  const objects = [pool(), machine('a', { drifted: true }), workload('web', ['a'])];
  const dev = new Simulation({ objects, name: 'dev', config, catalog: CATALOG });
  const { nats } = dev.fleet;
  const busOf = nats.busOf.bind(nats);
  nats.busOf = (process) => {
    const bus = busOf(process);
    const subscribe = ({ name }, options) => bus.subscribe({ name: name.replace('*', 'refused') }, options);
    return process.role === 'monitor' ? { ...bus, subscribe } : bus;
  };
  await dev.start().run(MINUTE);
  assert.deepEqual(touches(dev), []);
});

test('a halt in one cluster stops the others of its stage', async () => {
  const [dev, eu, us] = fleet({}, { stages: [stage('dev'), { ...stage('eu'), clusters: ['eu', 'us'] }] });
  eu.cluster.settings.neverReady = true;
  await until(dev, 5 * MINUTE, () => haltOf(eu));
  await dev.run(2 * MINUTE);
  assert.deepEqual(
    [oldLeft(eu), oldLeft(us), haltOf(us), us.store.all('nodes').map(nameOf).length],
    [3, 2, undefined, 3],
  );
});

test.run();
