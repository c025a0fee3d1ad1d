// The chart as the real helm renders it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import { rightsTo } from '../../actors/kubernetes/rights.ts';
import { CHART, helm, renderChart } from '../../deploy/lab/chart.ts';

const line = ({ verb, group, resource, namespace = '*', name = '*' }) =>
  [verb, group || 'core', resource, namespace, name].join(' ');
const lines = (...rights) => rights.flat().map(line).sort();

const rightsIn = (objects) =>
  objects.flatMap(({ metadata: { namespace }, rules = [] }) =>
    rules.flatMap(({ apiGroups: [group], resources, verbs, resourceNames: [name] = [] }) =>
      resources.flatMap((resource) => verbs.map((verb) => ({ verb, group, resource, namespace, name }))),
    ),
  );
const podOf = (objects) => objects.find(({ kind }) => kind === 'Deployment').spec.template.spec;
const everything = (own, surging) => [rightsTo.read(own), rightsTo.act(own), rightsTo.tell(), rightsTo.surge(surging)];

test('the chart grants exactly the rights that run and doctor ask for', async () => {
  const objects = await renderChart({ config: { namespace: 'ops', surgeNamespaces: ['shop'] } });
  assert.deepEqual(lines(rightsIn(objects)), lines(...everything('ops', 'shop')));
});

test('the manual lists exactly those rights too', () => {
  const page = readFileSync(new URL('../../docs/permissions.md', import.meta.url), 'utf8');
  const quoted = (cell) => [...cell.matchAll(/`(.+?)`/g)].map(([, word]) => word);
  const rows = page.split('\n').filter((row) => /^\| (read|act|tell|surge) /.test(row));
  const rules = rows.map((row) => {
    const [, , verbs, group, resources, where] = row.split('|');
    const namespace = /ebb's namespace/.test(where) ? 'ops' : /surge/.test(where) ? 'shop' : undefined;
    const rule = { verbs: quoted(verbs), apiGroups: quoted(group), resources: quoted(resources) };
    return { metadata: { namespace }, rules: [{ ...rule, resourceNames: quoted(where) }] };
  });
  assert.deepEqual(lines(rightsIn(rules)), lines(...everything('ops', 'shop')));
});

test('read-only, it may only list and watch, and runs dry', async () => {
  const objects = await renderChart({ readOnly: true, 'rbac.surgeNamespaces': ['shop'] });
  assert.deepEqual(lines(rightsIn(objects)), lines(rightsTo.read('kube-system')));
  assert.ok(podOf(objects).containers[0].args.includes('--dry-run'));
});

test('a hub has no rights and no token, and an agent takes its secrets from Secrets', async () => {
  const hub = await renderChart({ mode: 'hub', 'nats.url': 'tls://nats:4222' });
  assert.deepEqual([rightsIn(hub), podOf(hub).automountServiceAccountToken], [[], false]);
  assert.ok(podOf(hub).containers[0].args.includes('--roles=selectors,monitor'));

  const agent = podOf(await renderChart({ mode: 'agent', clusterName: 'eu', nats: { urlSecret: 'a', caSecret: 'b' } }));
  const [{ args, env, volumeMounts }] = agent.containers;
  assert.deepEqual(args.slice(-2), ['--roles=ingest,executor', '--cluster-name=eu']);
  assert.deepEqual(env.slice(-2), [
    { name: 'EBB_NATS', valueFrom: { secretKeyRef: { name: 'a', key: 'url' } } },
    { name: 'EBB_NATS_CA', value: `${volumeMounts.at(-1).mountPath}/ca.crt` },
  ]);
  assert.equal(agent.volumes.at(-1).secret.secretName, 'b');
});

test('the alerts and the dashboard are rendered whole', async () => {
  const on = { enabled: true };
  const objects = await renderChart({ metrics: { serviceMonitor: on, prometheusRule: on, dashboard: on } });
  const { spec } = objects.find(({ kind }) => kind === 'PrometheusRule');
  assert.match(spec.groups[0].rules[1].annotations.summary, /\{\{ \$labels.cluster \}\}/);
  assert.equal(JSON.parse(objects.find(({ data }) => data?.['kube-ebb.json']).data['kube-ebb.json']).uid, 'kube-ebb');
});

test('values that cannot work are refused', async () => {
  const refusals = [
    [{ readonly: true }, /readonly/],
    [{ mode: 'hub' }, /Set nats.url/],
    [{ mode: 'agent', 'nats.url': 'nats://hub' }, /Set clusterName/],
    [{ mode: 'hub', 'nats.url': 'nats://user:secret@hub' }, /nats\/url/],
    [{ 'nats.url': 'nats://hub' }, /Set mode/],
    [{ mode: 'hub', 'nats.url': 'nats://hub', readOnly: true }, /on each agent/],
    [{ mode: 'hub', 'nats.url': 'nats://hub', config: { namespace: 'ops' } }, /on each agent/],
  ];
  await Promise.all(
    refusals.map(([values, says]) => assert.rejects(renderChart(values), ({ stderr }) => says.test(stderr))),
  );
});

test('it passes helm lint, and has the version of the package', async () => {
  await helm('lint', '--strict', CHART);
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  assert.equal(podOf(await renderChart()).containers[0].image, `kube-ebb:${version}`);
});

test.run();
