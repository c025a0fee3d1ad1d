import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { load } from 'js-yaml';
import { test } from 'uvu';
import { DEFAULT_CATALOG, MACHINES } from '../../deploy/lab/catalog.ts';
import { render } from '../../deploy/lab/scenario/render.ts';
import { file, folder, list, node, pod, WHOLE } from '../files/fixtures.ts';
import { ebb, startEbb } from '../support/cli.ts';
import { pod as ownedPod, workload } from '../support/objects.ts';
import { inTerminal } from '../support/terminal.ts';

const pool = { name: 'default', budget: '100%' };
const [held, spare, empty] = ['held', 'spare', 'empty'].map((name) => ({
  name,
  pool,
  machine: MACHINES.small,
  zone: 'zone-a',
}));
const size = { milliCpu: 100, memoryMib: 100 };
const OBJECTS = render({
  pools: [pool],
  nodes: [held, spare, empty],
  apps: [
    { name: 'db', ...size, replicas: [held], maxUnavailable: 0 },
    { name: 'web', ...size, replicas: [held, spare] },
    { name: 'lone', ...size, replicas: [spare] },
  ],
  daemons: [{ name: 'proxy', ...size }],
});
const DUMP = file(JSON.stringify(list(OBJECTS)));
const PRICES = ['--catalog', file(JSON.stringify(DEFAULT_CATALOG), 'catalog.json')];

async function output(...call) {
  const { status, stdout, stderr } = await ebb(...call);
  assert.deepEqual([status, stderr], [0, '']);
  return stdout;
}
const json = async (...call) => JSON.parse(await output(...call, '-o', 'json'));

test('plan gives dollars an hour, names, lone replicas and what each kept node costs', async () => {
  const { cluster, cost, prices, gaps, waves, kept, instanceTypes, timing } = await json('plan', '-', ...PRICES, {
    input: gzipSync(JSON.stringify(list(OBJECTS))),
  });
  assert.deepEqual([cluster, cost.before, cost.after, gaps], [{ nodes: 3, pods: 7 }, 0.3, 0.1, []]);
  assert.deepEqual(prices, {
    source: 'catalog.json',
    region: null,
    date: null,
    currency: '$',
    estimated: false,
    unpriced: 0,
  });
  const commands = waves.flatMap((wave) => wave.commands);
  assert.deepEqual(commands.flatMap(({ remove }) => remove).sort(), ['empty', 'spare']);
  assert.deepEqual(
    commands.flatMap(({ moves }) => moves).sort((a, b) => a.pod.localeCompare(b.pod)),
    [
      { pod: 'apps/lone-0', from: 'spare', to: 'held', loneReplica: true },
      { pod: 'apps/web-1', from: 'spare', to: 'held' },
    ],
  );
  assert.deepEqual(
    kept.map(({ node, code, monthlyCost }) => [node, code, monthlyCost]),
    [['held', 'pdb', 73]],
  );
  assert.deepEqual(instanceTypes, [{ name: 'small', before: 3, after: 1 }]);
  assert.deepEqual(Object.keys(timing), ['readMs', 'planMs']);
});

test('the readable plan gives the saving, the outage and the blocker with its fix, and no colour in a pipe', async () => {
  const text = await output('plan', DUMP, ...PRICES, { env: { CI: 'true' } });
  for (const expected of [
    /^3 nodes, 7 pods: ebb would save \$146 a month \(67%\)\n/,
    /Cost a month +\$219 +\$73/,
    /1 lone replica will be down while moved: apps\/lone-0/,
    /\$73 a month +1 node +PodDisruptionBudget\n +held: apps\/db-0 .*\n +Fix: /,
  ]) {
    assert.match(text, expected);
  }
  assert.doesNotMatch(text, /->/);
  assert.match(await output('plan', DUMP, ...PRICES, '--detail'), /apps\/web-1 -> held/);
});

test('-o yaml says what -o json says, with the time and every node before and after', async () => {
  const [fromYaml, fromJson] = [
    load(await output('plan', DUMP, ...PRICES, '-o', 'yaml')),
    await json('plan', DUMP, ...PRICES),
  ];
  assert.deepEqual({ ...fromYaml, timing: 0 }, { ...fromJson, timing: 0 });
  assert.equal(fromJson.estimatedSeconds, 60 * fromJson.waves.length);
  assert.deepEqual(
    fromJson.nodes.map(({ name, before, after }) => [name, before.cpu, after?.cpu]),
    [
      ['empty', 100, undefined],
      ['held', 300, 500],
      ['spare', 300, undefined],
    ],
  );
});

test('a workload that moves one pod at a time sets the estimated time', async () => {
  const apps = [
    { name: 'db', ...size, replicas: [held], maxUnavailable: 0 },
    { name: 'web', ...size, replicas: Array(9).fill(spare), maxUnavailable: 1 },
  ];
  const dump = file(JSON.stringify(list(render({ pools: [pool], nodes: [held, spare], apps, daemons: [] }))));
  assert.equal((await json('plan', dump, ...PRICES)).estimatedSeconds, 9 * 30);
});

test('a terminal gets colour unless NO_COLOR is set, progress on a slow read, and no web page', async () => {
  const fifo = join(folder({}), 'slow.json');
  execFileSync('mkfifo', [fifo]);
  const slow = inTerminal(['plan', fifo, ...PRICES]);
  await slow.shows(/Reading: 0 objects/);
  await writeFile(fifo, JSON.stringify(list(OBJECTS)));
  assert.ok((await slow.exited).output.includes('\u001b[K3 nodes, 7 pods: \u001b[32mebb would save'));

  const plain = await inTerminal(['plan', DUMP, ...PRICES], { NO_COLOR: '1' }).exited;
  assert.match(plain.output, /7 pods: ebb would save/);
  assert.equal((await inTerminal(['plan', DUMP, '-o', 'html']).exited).status, 2);
});

test('a closed pipe ends it quietly', async () => {
  const plan = startEbb('plan', DUMP, '--detail');
  plan.child.stdout.destroy();
  const { status, stderr } = await plan.exited;
  assert.deepEqual([status, stderr], [0, '']);
});

test('the configuration switches deprovisioners off and names the catalog', async () => {
  const config = file(`version: 1\ncatalog: ${PRICES[1]}\ndeprovisioners:\n  consolidation: false\n`);
  const { waves, cost } = await json('plan', DUMP, '--config', config);
  assert.deepEqual(
    [waves.flatMap(({ commands }) => commands.flatMap(({ remove }) => remove)), cost.after],
    [['empty'], 0.2],
  );
});

test('explain judges every node, or one', async () => {
  const { nodes } = await json('explain', '--all', DUMP, ...PRICES);
  assert.deepEqual(
    nodes.map(({ node, removable, code }) => `${node} ${removable} ${code}`),
    ['empty true empty', 'held false pdb', 'spare true fits'],
  );
  assert.match(
    await output('explain', 'node/held', DUMP, ...PRICES),
    /^held \(\$73 a month\) stays: apps\/db-0 .*\n +Fix: /,
  );
});

test('a partial dump and unknown prices are owned up to in both forms', async () => {
  const partial = file(JSON.stringify(WHOLE.filter(({ kind }) => kind !== 'PodDisruptionBudget')));
  const { gaps, cost, prices } = await json('plan', partial);
  assert.deepEqual([gaps.map(({ code }) => code), cost.before, prices.unpriced], [['pdbs'], null, 2]);
  for (const text of [await output('plan', partial), await output('explain', 'a', partial)]) {
    assert.match(text, /incomplete[^]*PodDisruptionBudgets\. A node[^]*kubectl get poddisruptionbudgets -A/);
    assert.match(text, /leave out \d nodes? with no known price/);
  }
});

test('text from a dump cannot control the terminal', async () => {
  const name = 'a\u001b[2J\u009b\u0007\r\nforged\u202e';
  const hostile = file(
    JSON.stringify([node(name, { 'node.kubernetes.io/instance-type': name }), node('b'), pod(`shop/${name}`, name)]),
  );
  for (const call of [
    ['plan', hostile, '--detail'],
    ['explain', '--all', hostile],
    ['explain', 'x'.repeat(3), hostile],
  ]) {
    const { stdout, stderr } = await ebb(...call);
    assert.match(stdout + stderr, /forged|nearest/);
    assert.doesNotMatch((stdout + stderr).replaceAll('\n', ''), /[\p{Cc}\p{Bidi_Control}]/u);
    assert.doesNotMatch(stdout, /^forged/m);
  }
});

test('bad input gives one line, status 2 and no plan', async () => {
  for (const [call, message] of [
    [
      ['plan', '-', { input: JSON.stringify(list(OBJECTS)).slice(0, 5000) }],
      /standard input, line 1, column \d+: the JSON ends/,
    ],
    [['plan', DUMP, '--catalog', '/no/such.csv'], /Cannot read \/no\/such.csv/],
    [['plan', DUMP, '--context', 'prod'], /Give one or the other/],
    [['explain', 'spore', DUMP], /no node "spore". The nearest is "spare"/],
    [['explain', file('{}', 'cluster.json')], /is a dump, not a node/],
  ]) {
    const { status, stdout, stderr } = await ebb(...call);
    assert.deepEqual([status, stdout, stderr.split('\n').length], [2, '', 2], stderr);
    assert.match(stderr, message);
  }
});

test("a damaged ConfigMap of ebb's own is passed over with a note", async () => {
  const metadata = { name: 'kube-ebb', namespace: 'kube-system' };
  const damaged = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { memory: '{' } };
  const { status, stdout, stderr } = await ebb('plan', file(JSON.stringify(list([...OBJECTS, damaged]))), ...PRICES);
  assert.equal(status, 0);
  assert.match(stdout, /would save/);
  assert.match(stderr, /^ebb: Passing over the ConfigMap kube-ebb.*\n$/);
});

test('S7 explain reports the controllers with more shapes than the cache keeps', async () => {
  const [owner] = workload('batch', []);
  const huge = Array.from({ length: 12 }, (_, index) => ownedPod(`huge-${index}`, { owner, cpu: 100 + index }));
  const { timing } = await json('explain', '--all', file(JSON.stringify(list([...OBJECTS, owner, ...huge]))));
  assert.equal(timing.overflowingControllers, 1);
});

test.run();
