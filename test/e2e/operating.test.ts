// What an operator does with the built `ebb`, on a real control plane: doctor, pause, watch it, install the chart.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'uvu';
import { takePauseOrders } from '../../actors/executor/pause-orders.ts';
import { connect } from '../../actors/kubernetes/client.ts';
import { runMonitor } from '../../actors/monitor/index.ts';
import { systemClock } from '../../actors/runtime/clock.ts';
import { silentLog } from '../../actors/runtime/log.ts';
import { scoped } from '../../actors/runtime/scope.ts';
import { helm, RELEASE } from '../../deploy/lab/chart.ts';
import { kubeconfigText } from '../../deploy/lab/kubeconfig.ts';
import { freePorts } from '../../deploy/lab/ports.ts';
import { tokenOf } from '../../deploy/lab/users.ts';
import { useLab } from '../support/lab.ts';
import { startNats } from '../support/nats.ts';
import { machine, object, pdb, pool, workload } from '../support/objects.ts';
import { pathWithNats, program } from '../support/programs.ts';
import { runChartPods } from './kubelet.ts';
import { dashboardQueries, startPrometheus } from './prometheus.ts';
import { allRunning, isClean, nodeNames, POOL } from './support.ts';

const lab = useLab(test);
const onlyDrift = { disruption: { consolidateAfter: 'Never' } };
const json = async (...args) =>
  JSON.parse((await lab.ebb.run(...args, '-o', 'json', { env: { PATH: pathWithNats() } })).stdout);
const kubectl = (...args) =>
  execFileSync(program('kubectl'), ['--kubeconfig', lab.kubeconfig, '--cache-dir', lab.scope.folder, ...args], {
    encoding: 'utf8',
  });

test('doctor names what is wrong, and a pause says which clusters it missed', async () => {
  const lease = object('coordination.k8s.io/v1', 'Lease', 'kube-ebb', { metadata: { namespace: 'elsewhere' } });
  await lab.load(pool(), machine('a'), lease);
  const doctor = async (...flags) => (await json('doctor', '--catalog', lab.catalogFile, ...flags)).findings;
  const troubles = (findings) =>
    findings.filter(({ state }) => state !== 'ok').map(({ check, state }) => `${check} ${state}`);
  const [chart, nobody] = await Promise.all([
    doctor('--as', 'system:serviceaccount:ebb:kube-ebb'),
    doctor('--as', 'nobody'),
  ]);
  assert.deepEqual(troubles(chart), ['activity warning']);
  assert.deepEqual(troubles(nobody), ['permissions failure', 'permissions failure', 'permissions warning']);

  const [port] = await freePorts(1);
  const down = { ...lab.plane.access, name: 'down', server: `https://127.0.0.1:${port}` };
  const kubeconfig = lab.scope.write('two', kubeconfigText(lab.plane.access, down));
  const [typo, both] = await Promise.all([
    lab.ebb.run('pause', 'defualt'),
    lab.ebb.run('pause', '--all-contexts', '--kubeconfig', kubeconfig),
    lab.kube.patch(POOL, { spec: { disruption: { budgets: [{ nodes: '1' }] } } }),
  ]);
  assert.deepEqual([typo.status, both.status], [2, 1]);
  assert.match(both.stdout, /^down: NOT paused: Cannot reach .*\nlab: paused\n {2}the cluster is paused since/);
  assert.match(both.stderr, /Not paused: down\./);
  assert.match((await lab.api.get({ ...lease, kind: 'ConfigMap' })).data.pauses, /"by":"user"/);
  assert.deepEqual(troubles(await doctor()), ['fence failure', 'activity warning']);
});

test('a pause of the fleet fails, and names the clusters whose executor is silent or dry', async () => {
  const nats = await startNats();
  const common = { bus: await nats.connect(), clock: systemClock, log: silentLog };
  const { status, stdout, stderr } = await scoped((signal) => {
    void takePauseOrders({ ...common, signal, cluster: 'eu', kube: lab.account.kube, namespace: 'kube-system' });
    void takePauseOrders({ ...common, signal, cluster: 'za', dryRun: true });
    for (const cluster of ['eu', 'us', 'za']) void runMonitor({ ...common, signal, cluster });
    return lab.ebb.run('pause', '--nats', nats.url);
  }).finally(() => nats.stop());
  assert.match(stdout, /^eu: paused\n.*with the fleet.*\nus: NOT paused: no executor answered/);
  assert.match(stdout, /za: NOT paused: only a dry run answered/);
  assert.deepEqual([status, /Not paused: us\b.*za\./.test(stderr)], [1, true]);
});

test('a pause shows everywhere; after it, Events and Prometheus tell the story of a drain', async () => {
  const [port] = await freePorts(1);
  const prometheus = await startPrometheus(lab.scope, `127.0.0.1:${port}`);
  await lab.load(
    [
      pool('default', onlyDrift),
      machine('old', { drifted: true }),
      machine('held', { drifted: true }),
      machine('spare'),
    ],
    [workload('web', ['old']), workload('db', ['held'], { cpu: 3.95 }), pdb('db')],
  );
  await lab.ebb.run('pause', 'default', '-m', 'change freeze');
  lab.ebb.start('run', '--catalog', lab.catalogFile, '--workers', '1', '--listen', `${port}`);
  const says = /pool default is paused since .*: change freeze/;
  const [plan, explained] = await Promise.all([json('plan'), json('explain', 'old')]);
  assert.deepEqual([plan.waves, plan.kept.find(({ node }) => node === 'old').code], [[], 'paused']);
  assert.match(explained.nodes[0].message, says);
  await lab.until(async () => (await prometheus.query('ebb_cluster_up * on () ebb_pauses{by="user"}'))[0] === 1);

  const [status, paused] = await Promise.all([lab.ebb.run('status'), lab.ebb.run('pause', '--fleet')]);
  assert.match(status.stdout, says);
  assert.match(paused.stdout, /^lab: paused\n.*\n {2}the cluster is paused with the fleet.*\nThat is 1 cluster/);
  assert.match((await lab.ebb.run('resume', 'default')).stdout, /^lab: resumed\n {2}still, the cluster is paused with/);
  assert.equal(lab.event('MODIFIED', 'Node'), undefined);
  const asInHub = { env: { EBB_KUBECONFIG_DIR: '/etc/ebb/clusters' } };
  assert.match((await lab.ebb.run('resume', '--fleet', '--context', 'lab', asInHub)).stdout, /^lab: resumed\n$/);

  const reasons = () => kubectl('get', 'events', '-o', 'jsonpath={.items[*].reason}');
  await lab.until(() => !lab.nodes.get('old'));
  await lab.until(() => /Drained/.test(reasons()));
  assert.match(kubectl('events', '--for', 'node/old'), /RemovalPlanned.*drifted.*\n.*Draining.*\n.*Drained/);
  assert.match(kubectl('events', '--for', 'pod/web-0'), /Evicted.*should land on spare/);
  assert.match(kubectl('describe', 'node', 'held'), /RemovalBlocked .*covered by PDB default\/db/);
  assert.match(kubectl('describe', 'pod', 'db-0'), /BlocksRemoval .*node held/);

  for (const { title, query } of dashboardQueries()) {
    const isExpected = title === 'Nodes removed' || title === 'Landed as forecast' ? Math.round : Number.isFinite;
    const answers = async () => (await prometheus.query(query)).some(isExpected);
    await lab.until(answers).catch(() => assert.fail(`${title} shows nothing: ${query}`));
  }
  assert.deepEqual(await prometheus.query('ebb_nodes_removed_total > 0'), [1]);
  await prometheus.stop();
});

test('the chart installs under the restricted pod standard, and ebb drains the node that it runs on', async () => {
  await lab.load(pool('default', onlyDrift), machine('own', { drifted: true }));
  kubectl('label', 'namespace', 'ebb', 'pod-security.kubernetes.io/enforce=restricted');
  const [, ...chart] = RELEASE;
  const account = { name: 'mine-kube-ebb', namespace: 'ebb' };
  const values = ['--set', 'workers=1', '--set-file', `prices=${lab.catalogFile}`];
  await helm('install', 'mine', ...chart, '--kubeconfig', lab.kubeconfig, ...values);
  const token = await tokenOf(lab.api, account, [{ verb: 'create', resource: 'configmaps', namespace: 'kube-system' }]);
  const kubeconfig = lab.scope.write('installed', kubeconfigText({ ...lab.plane.access, token }));

  const runs = runChartPods(lab, kubeconfig);
  await lab.until(() => !lab.nodes.get('own') && allRunning(lab, 1) && isClean(lab), 120_000);
  const [first, second, ...more] = runs.values();
  assert.deepEqual([first.node, first.status, [second.node], more], ['own', 0, nodeNames(lab), []]);

  const kube = connect({ kubeconfig });
  const forged = kube.create(
    { apiVersion: 'v1', plural: 'configmaps', namespace: 'kube-system' },
    { metadata: { name: 'other' } },
  );
  await assert.rejects(
    forged.finally(() => kube.close()),
    /may create only the ConfigMap and the Lease named kube-ebb/,
  );
});

test.run();
