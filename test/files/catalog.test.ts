import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'uvu';
import { loadCatalog } from '../../actors/files/catalog.ts';
import { Catalog } from '../../protocol/cluster/prices.ts';
import { file, refused, reversedKeys, WINDOWS } from './fixtures.ts';

const typesOf = async (content) => (await loadCatalog(file(content))).types;
const offer = (Price, zones, more = {}) => ({
  Price,
  Requirements: [
    { key: 'karpenter.sh/capacity-type', operator: 'In', values: ['spot'] },
    { key: 'topology.kubernetes.io/zone', operator: 'In', values: zones },
  ],
  ...more,
});
const KWOK = {
  name: 'm5.large',
  architecture: 'arm64',
  operatingSystems: ['linux'],
  resources: { cpu: '2000m', memory: '8192Mi' },
  offerings: [offer(0.0960004, ['a', 'b']), offer(0.1, ['c'], { Available: false }), offer(undefined, ['d'])],
};

test('the built-in prices say where and when they hold, and carry the labels that pools require', async () => {
  const { types, ...about } = Catalog.parse(await loadCatalog());
  assert.deepEqual(about, {
    source: 'built-in AWS on-demand prices',
    region: 'us-east-1',
    date: '2026-07-20',
    builtIn: true,
  });
  const { labels, allocatable, offerings } = types.find(({ name }) => name === 'g5.xlarge');
  assert.deepEqual(offerings, [{ zone: null, capacityType: 'on-demand', price: 1_006_000, available: true }]);
  assert.deepEqual([allocatable.cpu, allocatable['nvidia.com/gpu']], [3920, 1]);
  const named = ['category', 'generation', 'cpu', 'hypervisor'].map(
    (key) => labels[`karpenter.k8s.aws/instance-${key}`],
  );
  assert.deepEqual(named, ['g', '5', '4', 'nitro']);
});

test('a kwok catalog is read as kwok reads it, but for Available', async () => {
  const spot = (zone, price, available) => ({ zone, capacityType: 'spot', price, available });
  assert.deepEqual(await typesOf(JSON.stringify([KWOK])), [
    {
      name: 'm5.large',
      labels: {
        'kubernetes.io/arch': 'arm64',
        'kubernetes.io/os': 'linux',
        'karpenter.kwok.sh/instance-family': 'm5',
        'karpenter.kwok.sh/instance-size': 'large',
        'karpenter.kwok.sh/instance-cpu': '2',
        'karpenter.kwok.sh/instance-memory': '8Gi',
        'kwok.x-k8s.io/node': 'fake',
      },
      capacity: { cpu: 2000, memory: 8192 * 2 ** 20, pods: 110 },
      allocatable: { cpu: 1900, memory: 8182 * 2 ** 20, pods: 110 },
      offerings: [spot('a', 96_000, true), spot('b', 96_000, true), spot('c', 100_000, false), spot('d', null, true)],
    },
  ]);
});

test('a kwok catalog is the same in any encoding, order and case of its keys', async () => {
  const text = JSON.stringify([KWOK], null, 2);
  const forms = [
    ...Object.values(WINDOWS).map((save) => save(text)),
    JSON.stringify(reversedKeys([KWOK])),
    text.replaceAll('"Price"', '"price"'),
  ];
  for (const form of forms) assert.deepEqual(await typesOf(form), await typesOf(text));
});

test('a bad kwok catalog is refused with the place', async () => {
  await refused(typesOf(JSON.stringify([KWOK]).slice(0, 80)), /line 1, column \d+: the JSON ends/);
  await refused(typesOf(JSON.stringify([KWOK, KWOK])), /instance type 2: m5.large is listed twice/);
  await refused(typesOf(JSON.stringify([{ ...KWOK, offerings: [offer(-1, ['a'])] }])), /offerings\[0\]\.Price/);
  await refused(
    typesOf(JSON.stringify([{ ...KWOK, resources: { cpu: 2, memory: '8GB' } }])),
    /resources.memory: "8GB"/,
  );
  await refused(typesOf('{"items": []}'), /not a kwok catalog/);
});

const sample = (name, type, capacityType, value) =>
  `karpenter_cloudprovider_instance_type_offering_${name}{capacity_type="${capacityType}",instance_type="${type}",zone="eu-west-1a"} ${value}\n`;
const METRICS = [
  ['m5.large', 'spot', 0.041, 1],
  ['m5.large', 'on-demand', 0.107, 0],
  ['m5.large', 'reserved', 0, 0],
  ['z9.large', 'spot', 0, 1],
]
  .map(
    ([type, capacity, price, available]) =>
      sample('price_estimate', type, capacity, price) + sample('available', type, capacity, available),
  )
  .join('');

test('metrics give prices and availability; filler rows are dropped and no price is zero', async () => {
  const { region, types } = await loadCatalog(file(`# HELP go_goroutines\ngo_goroutines 9\n${METRICS}`));
  assert.equal(region, 'eu-west-1');
  assert.deepEqual(
    types.map(({ allocatable, offerings }) => [
      allocatable.cpu,
      ...offerings.map(({ price, available }) => [price, available]),
    ]),
    [
      [1930, [41_000, true], [107_000, false]],
      [undefined, [null, true]],
    ],
  );
  await refused(typesOf('# HELP go_goroutines\ngo_goroutines 9\n'), /from the Karpenter pod that is the leader/);
  await refused(typesOf(METRICS.slice(0, -20)), /line 8: this sample is cut short/);
});

test('metrics are fetched from a URL, whose query is never shown', async () => {
  const server = createServer(({ url }, response) =>
    response.writeHead(url.startsWith('/metrics') ? 200 : 404).end(METRICS),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  try {
    const { source, date, types } = await loadCatalog(`${origin}/metrics?token=secret`);
    assert.deepEqual([source, types], [`${origin}/metrics`, await typesOf(METRICS)]);
    assert.match(date, /^\d{4}-\d\d-\d\d$/);
    await assert.rejects(loadCatalog(`${origin}/other?token=secret`), {
      exitStatus: 1,
      message: /\/other: it answered with status 404/,
    });
  } finally {
    server.close().closeAllConnections();
  }
});

test.run();
