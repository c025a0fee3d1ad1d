import assert from 'node:assert/strict';
import { test } from 'uvu';
import { connect } from '../../actors/kubernetes/client.ts';
import { MACHINES } from '../../deploy/lab/catalog.ts';
import { collectionOf, NODE_CLASS } from '../../deploy/lab/objects.ts';
import { render } from '../../deploy/lab/scenario/render.ts';
import { CAPACITY_TYPE, INSTANCE_TYPE, NODE_POOL, ZONE } from '../../protocol/names.ts';
import { conditionOf, holds, useLab } from '../support/lab.ts';

const lab = useLab(test, { provider: 'simulated', bootMs: 300, provisionAfterMs: 300 });

const pool = { name: 'default' };
const node = (name, rest = {}) => ({ name, pool, machine: MACHINES.medium, zone: 'zone-a', ...rest });
const app = (name, replicas, rest = {}) => ({ name, milliCpu: 1000, memoryMib: 512, replicas, ...rest });
const load = (nodes, apps = [], rest = {}) => lab.load(render({ pools: [pool], nodes, apps, ...rest }));
const named = (kind, name, namespace) => ({ kind, metadata: { name, namespace } });
const running = () => lab.pods.all().filter((pod) => holds(pod, 'Ready') && !pod.metadata.deletionTimestamp);

function launch(name, ...types) {
  const requirements = [
    { key: INSTANCE_TYPE, operator: 'In', values: types },
    { key: ZONE, operator: 'In', values: ['zone-b'] },
  ];
  return lab.api.create({
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodeClaim',
    metadata: { name, labels: { [NODE_POOL]: 'default' } },
    spec: { nodeClassRef: NODE_CLASS, requirements, resources: { requests: { cpu: '3' } } },
  });
}

test('a loaded cluster is at rest: no controller adds, removes or marks anything', async () => {
  const [a, b] = [node('a'), node('b')];
  const apps = [app('web', [a, b], { maxUnavailable: 1 }), app('db', [a, b], { stateful: true })];
  await load([a, b], apps, { daemons: [{ name: 'logs', milliCpu: 50, memoryMib: 50 }] });
  await lab.stays(() => running().length === 6 && lab.pods.size === 6 && lab.nodes.size === 2, 1500);
  assert.equal((await lab.api.get(named('PodDisruptionBudget', 'web', 'apps'))).status.disruptionsAllowed, 1);
  assert.ok(lab.claims.all().every((claim) => !conditionOf(claim, 'Drifted')));
  assert.equal(lab.cost, 0.4);
});

test('a claim becomes the cheapest machine that fits, and a daemon starts on it', async () => {
  await load([], [], { daemons: [{ name: 'logs', milliCpu: 50, memoryMib: 50 }] });
  await launch('new', 'large', 'medium', 'small');
  await lab.until(() => holds(lab.claims.get('new'), 'Initialized') && running().length === 1);
  const { labels } = lab.nodes.get('new').metadata;
  assert.deepEqual([labels[INSTANCE_TYPE], labels[ZONE], labels[CAPACITY_TYPE]], ['medium', 'zone-b', 'on-demand']);
  lab.assertOrder(
    lab.event('MODIFIED', 'NodeClaim', (claim) => holds(claim, 'Launched')),
    lab.event('ADDED', 'Node', 'new'),
    lab.event('MODIFIED', 'NodeClaim', (claim) => holds(claim, 'Initialized')),
  );
});

test('a sold-out claim falls back on another type or is deleted, and a broken machine never initialises', async () => {
  lab.set({
    soldOut: (labels) => labels[INSTANCE_TYPE] === 'medium',
    neverReady: (claim) => claim.metadata.name === 'broken',
  });
  await load([]);
  await Promise.all([launch('none', 'medium'), launch('other', 'medium', 'large'), launch('broken', 'large')]);
  await lab.until(() => lab.event('DELETED', 'NodeClaim', 'none') && holds(lab.claims.get('other'), 'Initialized'));
  assert.equal(lab.claims.get('other').metadata.labels[INSTANCE_TYPE], 'large');
  await lab.until(() => holds(lab.claims.get('broken'), 'Registered'));
  await lab.stays(() => !holds(lab.claims.get('broken'), 'Initialized'), 500);
});

test('a deleted claim is drained within its PDBs, and then goes after its node', async () => {
  const [a, b] = [node('a'), node('b')];
  await load([a, b], [app('web', [a, a], { maxUnavailable: 0 })]);
  await lab.api.delete(lab.claims.get('a'));
  await lab.until(() => lab.nodes.get('a').spec.taints);
  await lab.stays(() => !lab.event('EVICTED', 'Pod'), 700);
  await lab.api.patch(named('PodDisruptionBudget', 'web', 'apps'), { spec: { maxUnavailable: 1 } });
  await lab.until(() => !lab.claims.get('a') && !lab.nodes.get('a') && running().length === 2);
  assert.ok(running().every((pod) => pod.spec.nodeName === 'b'));
  lab.assertOrder(lab.event('DELETED', 'Pod'), lab.event('DELETED', 'Node'), lab.event('DELETED', 'NodeClaim'));
});

test('an expired claim goes, and its pod gets a machine in the zone of its volume', async () => {
  const a = node('a', { zone: 'zone-c', expireAfter: '2h' });
  await load([a], [app('db', [a], { stateful: true })]);
  await lab.backdate('a', 2 * 3_600_000);
  const pod = await lab.until(() => running().find(({ spec }) => spec.nodeName !== 'a'));
  assert.equal(lab.nodes.get(pod.spec.nodeName).metadata.labels[ZONE], 'zone-c');
});

test('unschedulable pods share one new machine unless they repel each other', async () => {
  await load([], [app('web', []), app('lonely', [], { rule: 'one-per-node' })]);
  lab.set({ provisionAfterMs: Infinity });
  await lab.api.patch(named('ReplicaSet', 'web', 'apps'), { spec: { replicas: 5 } });
  await lab.api.patch(named('ReplicaSet', 'lonely', 'apps'), { spec: { replicas: 2 } });
  await lab.until(() => lab.pods.all().filter((pod) => conditionOf(pod, 'PodScheduled')).length === 7);
  lab.set({ provisionAfterMs: 0, bootMs: Infinity });
  await lab.until(() => lab.claims.size === 2);
  await lab.stays(() => lab.claims.size === 2, 1500);
  lab.set({ bootMs: 0 });
  await lab.until(() => running().length === 7);
});

test('claims drift when their template changes, and recover when it changes back', async () => {
  await load([node('a')]);
  const relabel = (metadata) => lab.api.patch(named('NodePool', 'default'), { spec: { template: { metadata } } });
  await relabel({ labels: { team: 'new' } });
  await lab.until(() => conditionOf(lab.claims.get('a'), 'Drifted')?.reason === 'NodePoolDrifted');
  await relabel(null);
  await lab.until(() => !conditionOf(lab.claims.get('a'), 'Drifted'));
});

test('a limited user may do what the rules say and no more', async () => {
  const { kubeconfig } = await lab.user([{ apiGroups: [''], resources: ['namespaces'], verbs: ['get'] }]);
  const kube = connect({ kubeconfig });
  assert.equal((await kube.get({ ...collectionOf('Namespace'), name: 'default' })).kind, 'Namespace');
  await assert.rejects(kube.get({ ...collectionOf('Node'), name: 'a' }), { status: 403 });
  kube.close();
});

test('the machines carry on after the API server restarts', async () => {
  await load([node('a')]);
  await lab.restartApiServer();
  await launch('new', 'medium');
  await lab.until(() => holds(lab.claims.get('new'), 'Initialized'));
  assert.deepEqual(lab.nodes.keys(), ['a', 'new']);
});

test.run();
