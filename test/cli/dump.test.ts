import assert from 'node:assert/strict';
import { test } from 'uvu';
import { MACHINES } from '../../deploy/lab/catalog.ts';
import { render } from '../../deploy/lab/scenario/render.ts';
import { useLab } from '../support/lab.ts';

const lab = useLab(test);
const SECRET = 'hunter2';

const pool = { name: 'default', budget: '50%' };
const nodes = ['a', 'b', 'c', 'd'].map((name, index) => ({
  name,
  pool,
  machine: MACHINES.large,
  zone: index < 2 ? 'zone-a' : 'zone-b',
}));
const size = { milliCpu: 500, memoryMib: 500 };

function withSecrets(object) {
  const spec = object.kind === 'Pod' ? object.spec : object.spec?.template?.spec;
  for (const container of spec?.containers ?? []) {
    Object.assign(container, { env: [{ name: 'TOKEN', value: SECRET }], command: ['login', SECRET], args: [SECRET] });
  }
  const annotations = { ...object.metadata.annotations, 'kubectl.kubernetes.io/last-applied-configuration': SECRET };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

test('a dump holds no secrets, and plans and explains as the live cluster does', async () => {
  const apps = [
    { name: 'web', ...size, rule: 'zone-spread', replicas: nodes },
    { name: 'db', ...size, stateful: true, replicas: [nodes[0], nodes[2]] },
  ];
  await lab.load(render({ pools: [pool], nodes, apps }).map(withSecrets));
  assert.match(JSON.stringify(lab.pods.all()), new RegExp(SECRET));

  const { stdout: dump, stderr } = await lab.ebb.run('dump');
  assert.equal(stderr, '');
  assert.equal(JSON.parse(dump).kind, 'List');
  assert.doesNotMatch(dump, new RegExp(`${SECRET}|"env"|"command"|"args"`));

  const flags = ['--catalog', lab.catalogFile, '--now', '2030-01-01T00:00:00Z', '-o', 'json'];
  const answer = async (...call) => ({
    ...JSON.parse((await lab.ebb.run(...call, ...flags)).stdout),
    timing: undefined,
  });
  const live = await answer('plan');
  assert.deepEqual([live.cluster, live.cost.after < live.cost.before], [{ nodes: 4, pods: 6 }, true]);
  assert.deepEqual(await answer('plan', '-', { input: dump }), live);
  assert.deepEqual(await answer('explain', '--all', '-', { input: dump }), await answer('explain', '--all'));
});

test('a user who may not list everything gets a message and no half of a dump', async () => {
  const { kubeconfig } = await lab.user([{ apiGroups: [''], resources: ['nodes', 'pods'], verbs: ['list'] }]);
  const { status, stdout, stderr } = await lab.ebb.run('dump', '--kubeconfig', kubeconfig);
  assert.deepEqual([status, stdout], [1, '']);
  assert.match(stderr, /^ebb: .*list \w+.*\n$/);
});

test.run();
