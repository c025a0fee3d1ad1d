// The client and the ingest against a real API server.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { clientFor, connect, unlessMissing } from '../../actors/kubernetes/client.ts';
import { listEveryKind } from '../../actors/kubernetes/sources.ts';
import { systemClock } from '../../actors/runtime/clock.ts';
import { KINDS } from '../../protocol/kubernetes/kinds.ts';
import { useLab } from '../support/lab.ts';
import { startNats } from '../support/nats.ts';
import { harnessed, kubeconfigOf, waitFor } from './support/harness.ts';
import { startIngest } from './support/ingest.ts';
import { aNode, aPod } from './support/mock-api.ts';

const lab = useLab(test, { scheduler: false, controllers: false, kubelets: false, provider: 'none' });
const NODES = { apiVersion: 'v1', plural: 'nodes' };

test('conditional writes fail with a 409, and a list is paged', async () => {
  const { kube } = lab;
  const node = { ...NODES, name: 'a' };
  for (const name of 'abc') await kube.create(NODES, aNode(name));
  await assert.rejects(kube.create(NODES, aNode('a')), { status: 409, reason: 'AlreadyExists' });

  const before = await kube.get(node);
  await kube.patch(node, [{ op: 'add', path: '/spec/unschedulable', value: true }]);
  await assert.rejects(kube.replace(node, before), { status: 409, reason: 'Conflict' });
  await assert.rejects(kube.patch(node, { metadata: { resourceVersion: before.metadata.resourceVersion } }), {
    status: 409,
  });
  await assert.rejects(kube.delete(node, { preconditions: { uid: 'another' } }), { status: 409 });

  const sizes = [];
  for await (const { items } of kube.list(NODES, { pageSize: 2 })) sizes.push(items.length);
  assert.deepEqual(sizes, [2, 1]);
  await kube.delete(node, { preconditions: { uid: before.metadata.uid } });
  assert.equal(await unlessMissing(kube.get(node)), undefined);
});

test(
  'a bad certificate, a bad token and a missing right each give one message',
  harnessed(async (h) => {
    const { server, certificate, token } = lab.plane.access;
    const trusted = { 'certificate-authority-data': btoa(certificate) };
    const nodesOnly = await lab.user([{ apiGroups: [''], resources: ['nodes'], verbs: ['list'] }]);
    const reader = await lab.user([{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }]);
    const cases: [object, object, RegExp][] = [
      [{ token }, {}, /failed over a certificate .*Check the certificates/],
      [{ token }, { ...trusted, 'tls-server-name': 'other.invalid' }, /failed over a certificate/],
      [{ token: 's3cret' }, trusted, /did not accept the credentials\. Log in again/],
      [{ token: nodesOnly.token }, trusted, /forbids ebb to list \w+: .*Grant that/],
      [{ token: reader.token }, trusted, /forbids ebb to patch nodes, create pods\/eviction, .*--dry-run/],
    ];
    for (const [user, cluster, message] of cases) {
      const kubeconfig = h.write('kubeconfig', kubeconfigOf({ lab: server }, user, cluster));
      const { status, stderr } = await lab.ebb.run('run', '--kubeconfig', kubeconfig);
      assert.match(stderr, message);
      assert.deepEqual([status, stderr.split('\n').length, stderr.includes('s3cret')], [1, 2, false]);
    }
    const insecure = { server, 'insecure-skip-tls-verify': true };
    await clientFor({ name: 'lab', cluster: insecure, user: { token } }, systemClock).get({
      ...KINDS.Namespace,
      name: 'default',
    });
  }),
);

test("reading needs no right to any ConfigMap but ebb's own", async () => {
  const rules = Object.values(KINDS).map(({ apiVersion, plural, onlyName }) => ({
    apiGroups: [apiVersion.includes('/') ? apiVersion.split('/')[0] : ''],
    resources: [plural],
    verbs: ['list'],
    resourceNames: onlyName && [onlyName],
  }));
  await lab.kube.create(NODES, aNode('a'));
  const kinds = await listEveryKind(connect(await lab.user(rules)), 'kube-system', (kind) => kind);
  assert.deepEqual([kinds[0], kinds.includes('Namespace'), kinds.includes('ConfigMap')], ['Node', true, false]);
});

test(
  'the state is in doubt while the API server is down, and right once it is back',
  harnessed(async (h) => {
    const nats = await startNats();
    h.defer(() => nats.stop());
    await lab.kube.create(NODES, aNode('a'));
    const { replica } = startIngest(h, connect({ kubeconfig: lab.kubeconfig }), await nats.connect());
    const shows = (nodes: string) =>
      waitFor(`the nodes ${nodes}`, () => replica.fresh && [...replica.state.tables.nodes.keys()].join() === nodes);
    await shows('a');
    const { epoch } = replica;

    await lab.restartApiServer(() => waitFor('doubt', () => replica.doubt?.includes('Cannot reach')));
    await lab.kube.create(NODES, aNode('b'));
    await lab.kube.delete({ ...NODES, name: 'a' });
    await shows('b');
    const pod = aPod('web', 'b');
    await lab.kube.create({ ...KINDS.Pod, namespace: 'default' }, { ...pod, metadata: { name: 'web' } });
    await waitFor('the pod', () => replica.state.pods.get('default/web')?.node === 'b');
    assert.equal(replica.epoch, epoch);
  }),
);

test.run();
