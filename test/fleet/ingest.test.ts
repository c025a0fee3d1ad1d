import assert from 'node:assert/strict';
import { test } from 'uvu';
import { systemClock as clock } from '../../actors/runtime/clock.ts';
import { Replica } from '../../actors/runtime/replica.ts';
import { parseFrame } from '../../protocol/cluster/frame-schema.ts';
import { INSTANCE_TYPE, RECORD } from '../../protocol/names.ts';
import { subjects } from '../../protocol/subjects.ts';
import { startNats, type TestNats } from '../support/nats.ts';
import { harnessed, waitFor, type Harness } from './support/harness.ts';
import { catalog, startIngest } from './support/ingest.ts';
import { aNode, aPod, refuse } from './support/mock-api.ts';

let nats: TestNats;
test.before(async () => void (nats = await startNats()));
test.after(() => nats?.stop());

async function small(h: Harness, name: string) {
  const [api, bus] = [await h.mockApi(), await nats.connect()];
  api.put('nodes', aNode('a'));
  api.put('pods', aPod('web', 'a', { env: [{ name: 'KEY', value: 's3cret' }], command: ['s3cret'] }));
  const updates = await h.collect(bus, subjects.snapshot(name));
  return { api, bus, updates, start: () => startIngest(h, api.client(), bus, name) };
}

test(
  'nothing is published until every kind is listed, and then all of it',
  harnessed(async (h) => {
    const { api, updates, start } = await small(h, 'first');
    for (const plural of ['nodepools', 'nodeclaims', 'nodeoverlays']) api.absent.add(plural);
    const lift = api.fault(/poddisruptionbudgets/, refuse(403), Infinity);
    api.fault(/policy\/v1$/, refuse(403), Infinity);
    const { replica, problems } = start();
    await waitFor('a few tries', () => api.lists('poddisruptionbudgets') >= 3);
    await waitFor('the cause', () => problems.at(-1)?.includes('forbids ebb to list poddisruptionbudgets'));
    assert.deepEqual([updates, replica.fresh], [[], false]);

    lift();
    await waitFor('the snapshot', () => replica.fresh);
    assert.deepEqual([...replica.state.pods.keys(), ...replica.state.tables.nodes.keys()], ['shop/web', 'a']);
    assert.deepEqual(replica.state.catalog, catalog);
    assert.ok(!Buffer.from(updates[0]!.frame!.bytes).includes('s3cret'));
    const { url } = api.requests.find(({ url }) => url.pathname.endsWith('configmaps'))!;
    assert.deepEqual(
      [url.pathname, url.searchParams.get('fieldSelector')],
      ['/api/v1/namespaces/ebb/configmaps', 'metadata.name=kube-ebb'],
    );
  }),
);

test(
  'after the snapshot only real changes travel',
  harnessed(async (h) => {
    const { api, updates, start } = await small(h, 'changes');
    const { replica } = start();
    await waitFor('the snapshot', () => replica.fresh);
    api.put('nodes', { ...aNode('a'), spec: { podCIDR: '10.0.0.0/24' } });
    api.put('nodes', aNode('b'));
    api.remove('pods', 'web');
    await waitFor('both', () => replica.state.pods.size === 0 && replica.state.tables.nodes.size === 2);
    const sent = updates.flatMap(({ frame }) => (frame && !frame.full ? parseFrame(frame.bytes).changes : []));
    assert.deepEqual(sent.map(({ key }) => key).sort(), ['b', 'shop/web']);
  }),
);

test(
  'a new list of one kind of workload leaves the others alone',
  harnessed(async (h) => {
    const { api, start } = await small(h, 'relist');
    const { metadata, spec } = aPod('web');
    for (const plural of ['replicasets', 'statefulsets']) api.put(plural, { metadata, spec: { template: { spec } } });
    const { replica } = start();
    const watch = await waitFor('the watch', () => replica.fresh && api.watches('replicasets')[0]);
    assert.equal(replica.state.tables.workloads.size, 2);
    api.lose('replicasets', 'web');
    watch.end('{"type":"ERROR","object":{"code":410}}\n');
    await waitFor('the new list', () => replica.state.tables.workloads.size < 2);
    assert.deepEqual([...replica.state.tables.workloads.keys()], ['StatefulSet/shop/web']);
  }),
);

test(
  'a broken watch or an unreadable object puts the state in doubt while it lasts',
  harnessed(async (h) => {
    const { api, start } = await small(h, 'doubt');
    const { replica } = start();
    const watch = await waitFor('the watch', () => replica.fresh && api.watches('pods')[0]);
    const lift = api.fault(/pods/, refuse(500), Infinity);
    watch.destroy();
    await waitFor('doubt', () => !replica.fresh);
    lift();
    await waitFor('recovery', () => replica.fresh);

    api.put('pods', aPod('odd', 'a', { resources: { requests: { cpu: 'plenty' } } }));
    assert.match(await waitFor('doubt', () => replica.doubt), /Pod shop\/odd is not valid/);
    api.remove('pods', 'odd');
    await waitFor('recovery', () => replica.fresh);
  }),
);

test(
  'a late joiner gets a snapshot of over 1 MiB',
  harnessed(async (h) => {
    const { api, bus, updates, start } = await small(h, 'large');
    for (let index = 0; index < 4000; index++) api.put('pods', aPod(String(index).padEnd(200, 'x')));
    const { cluster, replica } = start();
    await waitFor('the snapshot', () => replica.fresh);
    const late = new Replica({ cluster, bus, clock, signal: h.signal });
    await waitFor('the second snapshot', () => late.fresh);
    assert.ok(updates[0]!.frame!.bytes.length > 2 ** 20);
    assert.equal(late.state.pods.size, 4001);
    assert.deepEqual(late.state, replica.state);
  }),
);

test(
  'the inventory gives the known cost, the pools and the commands in flight',
  harnessed(async (h) => {
    const { api, bus, start } = await small(h, 'inventory');
    const record = { version: 1, id: 'c1', reason: 'empty', phase: 'draining', since: 0, launch: [] };
    for (const name of 'bc') {
      const node = aNode(name, { [INSTANCE_TYPE]: 'small' });
      api.put('nodes', { ...node, metadata: { ...node.metadata, annotations: { [RECORD]: JSON.stringify(record) } } });
    }
    api.put('nodepools', { metadata: { name: 'default' }, spec: { template: { spec: { requirements: [] } } } });
    const inventories = await h.collect(bus, subjects.inventory('inventory'));
    start();
    const { nodes, cost, unpriced, pools, inFlight } = await waitFor('it', () => inventories[0]);
    assert.deepEqual([nodes, cost, unpriced], [3, 0.5, 1]);
    const budget = { allowed: { expired: 0, drifted: 0, empty: 0, underutilized: 0 }, held: 0 };
    assert.deepEqual(pools, [{ name: 'default', adopted: false, fenced: false, nodes: 0, budget }]);
    assert.deepEqual(
      inFlight.map(({ id, nodes }) => [id, nodes.map(({ name }) => name)]),
      [['c1', ['b', 'c']]],
    );
  }),
);

test.run();
