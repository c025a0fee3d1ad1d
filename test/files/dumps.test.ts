import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { dump as yaml } from 'js-yaml';
import { pack } from 'tar-stream';
import { test } from 'uvu';
import { readDumps } from '../../actors/files/dumps.ts';
import { file, folder, list, node, pod, refused, reversedKeys, WHOLE, WINDOWS, workload } from './fixtures.ts';

const json = (value) => `${JSON.stringify(value, null, 4)}\n`;
const kubectlYaml = (value) => yaml(value, { seqNoIndent: true, noRefs: true });
const withoutKind = ({ metadata, spec, status }) => ({ metadata, ...(spec && { spec }), ...(status && { status }) });
const typedLists = [...new Set(WHOLE.map(({ kind }) => kind))].map((kind) => {
  const items = WHOLE.filter((object) => object.kind === kind);
  return { kind: `${kind}List`, apiVersion: items[0].apiVersion, items: items.map(withoutKind) };
});
const LOG = `==== START logs for container c of pod shop/web-1 ====\n${json(node('logged'))}{"cut": "==== END logs for container c of pod shop/web-1 ====\n`;

async function tar(files) {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name }, content);
  archive.finalize();
  return buffer(archive);
}

async function read(...paths) {
  const { state, counts, gaps } = await readDumps(paths);
  return { rows: [...state.contents()], counts, gaps };
}

const BUNDLE = {
  'cluster/nodes.yaml': kubectlYaml(list(WHOLE.slice(0, 2))),
  'rest.json.gz': gzipSync(json(list(WHOLE.slice(1)))),
  'pods/web/logs.txt': json(node('logged')),
  'pods/web/current.log': json(node('logged')),
  'cluster-resources/custom-resources/engines.longhorn.io/shop.yaml': '- apiVersion: v1\n  ip: ***HIDDEN***',
  'version.json': '{"major": "1"',
  'chart/values.yaml': 'image: {{ .Values',
  'notes.txt': 'items: none\n: :',
  'core.out': Buffer.alloc(3_000_000, 7),
  timestamp: '2027-01-01',
};

const FORMS = {
  'kubectl YAML': () => file(kubectlYaml(list(WHOLE))),
  'multi-document YAML': () => file(WHOLE.map((object) => `---\n${kubectlYaml(object)}`).join('')),
  'YAML with aliases': () => file(yaml(list(WHOLE))),
  'one JSON object a line': () => file(WHOLE.map((object) => JSON.stringify(object)).join('\n')),
  'a bare array with no kinds': () => file(json(WHOLE.map(withoutKind))),
  'a List of lists': () => file(json(list(typedLists))),
  'cluster-info dump': () => file(`${typedLists.map(json).join(LOG)}Cluster info dumped to standard output\n`),
  'cluster-info dump in YAML': () => file(typedLists.map(kubectlYaml).join(`${LOG}---\n`)),
  'reordered keys and items': () => file(json(reversedKeys(list(WHOLE.toReversed())))),
  'lists whose kind comes last': () => file(typedLists.map(reversedKeys).map(json).join('')),
  gzip: () => file(gzipSync(json(list(WHOLE)))),
  'a folder among other files': () => folder(BUNDLE),
  'a gzipped tar of that folder': async () => file(gzipSync(await tar(BUNDLE))),
  'other kinds among them': () =>
    file(
      json(list([...WHOLE, { ...node('c'), apiVersion: 'longhorn.io/v1beta2' }, workload('Deployment', 'shop/web')])),
    ),
};
for (const [name, save] of Object.entries(WINDOWS)) {
  FORMS[`JSON with ${name}`] = () => file(save(typedLists.map(json).join(LOG)));
  FORMS[`YAML with ${name}`] = () => folder({ 'all.yaml': save(kubectlYaml(list(WHOLE))) });
}

for (const [name, write] of Object.entries(FORMS)) {
  test(`the same cluster is read from ${name}`, async () => {
    const expected = await read(file(json(list(WHOLE))));
    assert.deepEqual([expected.counts, expected.gaps], [{ nodes: 2, pods: 3 }, []]);
    assert.deepEqual(await read(await write()), expected);
  });
}

test('of two copies the newer counts, whatever the order of the files', async () => {
  const copy = (nodeName, metadata) =>
    file(json(list([node('a'), node('b'), pod('shop/web-1', nodeName, { metadata })])));
  const pairs = [
    [copy('b', { resourceVersion: '99' }), copy('a', { resourceVersion: '100' })],
    [
      copy('b', { creationTimestamp: '2026-01-01T00:00:00Z' }),
      copy('a', { creationTimestamp: '2026-02-01T00:00:00Z' }),
    ],
  ];
  for (const paths of pairs.flatMap((pair) => [pair, pair.toReversed()])) {
    const { state, counts } = await readDumps(paths);
    assert.deepEqual([counts, state.pods.get('shop/web-1').node], [{ nodes: 2, pods: 1 }, 'a']);
  }
});

test('a finished pod is counted but takes no room', async () => {
  const { state, counts } = await readDumps([
    file(json([...WHOLE, { ...pod('shop/done', 'a'), status: { phase: 'Succeeded' } }])),
  ]);
  assert.deepEqual([counts.pods, state.pods.size], [4, 3]);
});

const manyPods = Array.from({ length: 4000 }, (_, index) => pod(`shop/web-${index}`, 'a'));
const lineOf = (text, needle) => text.slice(0, text.indexOf(needle)).split('\n').length;

test('a mistake far into a long file is placed on its own line', async () => {
  const asJson = json(list(manyPods)).replace('"web-3900"', 'oops');
  await refused(
    read(file(asJson)),
    new RegExp(`input, line ${lineOf(asJson, 'oops')}, column 25: this is not valid JSON`),
  );
  const asYaml = kubectlYaml(list(manyPods)).replace('name: web-3900', 'name: oops: 1');
  await refused(
    read(file(asYaml)),
    new RegExp(`input, line ${lineOf(asYaml, 'oops')}, column 15: cannot read this YAML`),
  );
  const oneLine = JSON.stringify(list(manyPods)).replace('"web-3900"', 'oops');
  await refused(read(file(oneLine)), new RegExp(`line 1, column ${oneLine.indexOf('oops') + 1}:`));
});

const laughs = Array.from(
  { length: 12 },
  (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`).join(',')}]`,
);
const badQuantity = pod('shop/bad', 'a', { spec: { containers: [{ resources: { requests: { cpu: 'lots' } } }] } });
const FILLER = Array(60_000).fill('{"a":1}').join();
const REFUSALS = {
  'cut JSON': [json(list(WHOLE)).slice(0, 900), /input, line \d+, column \d+: the JSON ends before .* cut short/],
  'cut YAML': [kubectlYaml(list(WHOLE)).split('- apiVersion: policy')[0], /line \d+.*ends without its "kind"/],
  'cut gzip': [gzipSync(json(list(WHOLE))).subarray(0, 300), /input: the archive is cut short/],
  'a cut log': [json(list(WHOLE)) + LOG.slice(0, 100), /ends inside a container's log/],
  'a bad field': [json(list([node('a'), badQuantity])), /input, item 2: Pod shop\/bad .*requests\.cpu/],
  'an empty file': ['', /input is empty/],
  'other JSON': ['{"name": "left-pad"}', /holds no Kubernetes objects/],
  'a zip': [Buffer.from('504b0304', 'hex'), /packed with zip/],
  'nodes alone': [json(list([node('a')])), /no pods in .* every node would look empty.*kubectl get pods -A/],
  'pods alone': [json(list([pod('shop/web-1', 'a')])), /no nodes in .*kubectl get nodes/],
  'deep JSON': ['['.repeat(100_000), /nested deeper than the limit of 200/],
  'deep JSON in the middle of a long list': [
    `{"items":[${FILLER},{"a":${'['.repeat(200)}${']'.repeat(200)}},${FILLER}]}`,
    /nested deeper than the limit of 200/,
  ],
  'deep YAML': [`a: ${'['.repeat(100_000)}`, /nesting.*200/],
  'YAML that multiplies itself': [`l0: &l0 x\n${laughs.join('\n')}`, /aliases stand for more than the limit/],
  'YAML that holds itself': ['items: &loop [*loop]', /alias/],
  'an endless object': [gzipSync(`{"items": ["${'x'.repeat(40_000_000)}`), /limit of 32 MiB for one object/],
  'gzip upon gzip': [[1, 2, 3, 4, 5].reduce((inner) => gzipSync(inner), '{}'), /packed more than the limit/],
};
for (const [name, [content, message]] of Object.entries(REFUSALS)) {
  test(`${name} is refused with its cause`, () => refused(read(file(content)), message));
}

test('a cut dump is refused inside a folder or an archive too', async () => {
  const files = { ...BUNDLE, 'pods.json': json(list(WHOLE)).slice(0, 900) };
  await refused(read(folder(files)), /pods\.json, line \d+/);
  await refused(read(file(await tar(files))), /input\/pods\.json, line \d+/);
  await refused(read(file((await tar(BUNDLE)).subarray(0, 100_000))), /archive is cut short/);
});

test('a missing file, and one past the size limit, are refused unread', async () => {
  await refused(read('/no/such/dump.json'), /Cannot read \/no\/such\/dump.json: no such file/);
  const sparse = file('');
  truncateSync(sparse, 17 * 2 ** 30);
  await refused(read(sparse), /larger than the limit of 16 GiB/);
});

test.run();
