import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { test } from 'uvu';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import { ShapeTable } from '../../protocol/reduce/shape-table.ts';
import { generate } from '../differential/generate.ts';
import { container, CREATED, expression, node, pod, stateOf, workload } from '../support/objects.ts';

const factOf = (options) => new Reducer().reduce('Pod', pod('p', options)).fact;
const shapeOf = (spec, options = {}) => factOf({ spec, ...options }).shape;
const required = (rule) => ({ requiredDuringSchedulingIgnoredDuringExecution: rule });
const CA = 'cluster-autoscaler.kubernetes.io';

test('a finished pod has no fact', () => {
  for (const phase of ['Succeeded', 'Failed']) assert.equal(factOf({ node: 'a', status: { phase } }), undefined);
});

test('a pod is bound, nominated or neither', () => {
  const place = (options) =>
    (({ node, bound, ready, terminating }) => [node, bound, ready, terminating])(factOf(options));
  assert.deepEqual(place({ node: 'a' }), ['a', true, true, false]);
  assert.deepEqual(place({ node: 'a', ready: false, terminating: true }), ['a', true, false, true]);
  assert.deepEqual(place({ status: { nominatedNodeName: 'b' } }), ['b', false, false, false]);
  assert.deepEqual(place({}), ['', false, false, false]);
});

test('opt-outs hold for ever, for a time from the start, or not at all', () => {
  const rows = [
    ['karpenter.sh/do-not-disrupt', 'true', Infinity],
    ['karpenter.sh/do-not-disrupt', '1h30m', Date.parse(CREATED) + 5_400_000],
    ...['false', 'True', '1d', '-1h', '0s', ''].map((value) => ['karpenter.sh/do-not-disrupt', value, undefined]),
    ['karpenter.sh/do-not-evict', 'true', Infinity],
    [`${CA}/safe-to-evict`, 'false', Infinity],
    [`${CA}/safe-to-evict`, 'on-completion', Infinity],
    [`${CA}/safe-to-evict`, 'true', undefined],
  ];
  for (const [annotation, value, until] of rows) {
    assert.deepEqual(
      factOf({ node: 'a', annotations: { [annotation]: value } }).optOut,
      until && { annotation, until },
      value,
    );
  }
  const timed = { 'karpenter.sh/do-not-disrupt': '1h' };
  assert.equal(factOf({ annotations: timed }).optOut.until, Infinity, 'not started');
  assert.equal(
    factOf({ node: 'a', annotations: { ...timed, [`${CA}/safe-to-evict`]: 'false' } }).optOut.until,
    Infinity,
  );
});

test('a local volume counts unless it is in memory or declared safe to lose', () => {
  const volumes = [
    { name: 'a-ram', emptyDir: { medium: 'Memory' } },
    { name: 'cache', emptyDir: {} },
    { name: 'logs', hostPath: { path: '/var/log' } },
  ];
  const local = (annotations) => shapeOf({ volumes }, { annotations }).localVolume;
  assert.equal(local({}), 'cache');
  assert.equal(local({ [`${CA}/safe-to-evict-local-volumes`]: 'cache' }), 'logs');
  assert.equal(local({ [`${CA}/safe-to-evict-local-volumes`]: 'cache,logs' }), undefined);
  assert.equal(local({ [`${CA}/safe-to-evict`]: 'true' }), undefined);
});

test('a pod that cannot be forecast says why', () => {
  const labelSelector = { matchExpressions: [expression('app', 'In')] };
  const nodeSelectorTerms = [{ matchExpressions: [expression('cores', 'Gt', 'many')] }];
  const rows = [
    [{ schedulerName: 'volcano' }, /uses the scheduler volcano/],
    [{ resourceClaims: [{ name: 'gpu' }] }, /resource claim/],
    [{ schedulingGates: [{ name: 'quota' }] }, /scheduling gate/],
    [{ volumes: [{ name: 'disk', gcePersistentDisk: { pdName: 'x' } }] }, /inline gcePersistentDisk/],
    [{ affinity: { nodeAffinity: required({ nodeSelectorTerms }) } }, /malformed .* node affinity/],
    [
      { affinity: { podAntiAffinity: required([{ topologyKey: 'rack', labelSelector }]) } },
      /malformed .* anti-affinity/,
    ],
    [{ topologySpreadConstraints: [{ topologyKey: 'rack', maxSkew: 1, labelSelector }] }, /malformed .* spread/],
  ];
  for (const [spec, why] of rows) assert.match(shapeOf(spec).unforecastable, why);
  assert.equal(shapeOf({ schedulerName: 'default-scheduler' }).unforecastable, undefined);
});

test('label keys are merged once, whether or not the API server has done so', () => {
  const keys = { topologyKey: 'rack', matchLabelKeys: ['revision', 'absent'], mismatchLabelKeys: ['tenant'] };
  const merged = [expression('revision', 'In', '1'), expression('tenant', 'NotIn', 'p')];
  const selectorOf = (labelSelector, revision = '1') =>
    shapeOf(
      { affinity: { podAffinity: required([{ ...keys, labelSelector }]) } },
      { labels: { revision, tenant: 'p' } },
    ).affinity[0].selector;
  assert.deepEqual(selectorOf({}), merged);
  assert.deepEqual(selectorOf({ matchExpressions: merged }), merged);
  assert.deepEqual(selectorOf({ matchExpressions: merged }, 'relabelled'), merged);
  assert.equal(selectorOf(undefined), null);
});

test('host ports are those of containers and sidecars, and all ports on the host’s network', () => {
  const listening = (port, fields = {}) => container('c', {}, { ports: [port], ...fields });
  const spec = {
    containers: [listening({ containerPort: 1 }), listening({ containerPort: 9, hostPort: 2 })],
    initContainers: [listening({ hostPort: 3 }), listening({ hostPort: 4 }, { restartPolicy: 'Always' })],
  };
  assert.deepEqual(
    shapeOf(spec).hostPorts,
    [2, 4].map((port) => ({ ip: '0.0.0.0', protocol: 'TCP', port })),
  );
  assert.deepEqual(
    shapeOf({ ...spec, hostNetwork: true }).hostPorts.map(({ port }) => port),
    [1, 2, 4],
  );
});

test('an image with no tag is the node’s :latest', () => {
  const images = [{ names: ['example.com:5000/app:latest'], sizeBytes: 7 }];
  const [id, size] = new Reducer().reduce('Node', node('a', { status: { images } })).fact.images;
  const idOf = (image) => shapeOf({ containers: [{ image }] }).images[0];
  assert.deepEqual([idOf('example.com:5000/app'), size], [id, 7]);
  assert.notEqual(idOf('example.com:5000/app:2'), id);
});

test('a mirror pod is known by its annotation or its owner', () => {
  assert.equal(shapeOf({}, { annotations: { 'kubernetes.io/config.mirror': 'hash' } }).role, 'mirror');
  assert.equal(shapeOf({}, { owner: node('a') }).role, 'mirror');
  assert.equal(shapeOf({}).role, 'workload');
});

test('the pods of a DaemonSet share a shape, whatever their pins and token volumes', () => {
  const [, ...pods] = workload('agent', ['a', 'b'], { kind: 'DaemonSet' });
  for (const { spec } of pods) {
    const nodeSelectorTerms = [{ matchFields: [expression('metadata.name', 'In', spec.nodeName)] }];
    spec.affinity = { nodeAffinity: required({ nodeSelectorTerms }) };
    spec.volumes = [{ name: `kube-api-access-${spec.nodeName}`, projected: { sources: [] } }];
  }
  const [a, b] = [...stateOf(pods).pods.values()].map(({ shape }) => shape);
  assert.equal(a, b);
  assert.deepEqual([a.role, a.nodeAffinity], ['daemon', undefined]);
});

const PODS = generate(1, 40).objects.filter(({ kind, status }) => kind === 'Pod' && !status?.phase);

test('the order of keys and of lists, init containers aside, does not change the shape', () => {
  const reversed = (value, key?) => {
    if (Array.isArray(value))
      return (key === 'initContainers' ? value : value.toReversed()).map((item) => reversed(item));
    if (typeof value !== 'object') return value;
    return Object.fromEntries(
      Object.entries(value)
        .reverse()
        .map(([name, field]) => [name, reversed(field, name)]),
    );
  };
  const reducer = new Reducer();
  for (const raw of PODS)
    assert.equal(reducer.reduce('Pod', reversed(raw)).fact.shape, reducer.reduce('Pod', raw).fact.shape);
});

test('a sibling that differs in any field never borrows a shape', () => {
  const any = fc.constantFrom(...PODS);
  const fields = ['spec', 'metadata', 'status'].flatMap((part) =>
    [...new Set(PODS.flatMap((raw) => Object.keys(raw[part] ?? {})))].map((field) => [part, field]),
  );
  const property = fc.property(any, any, fc.constantFrom(...fields), (first, donor, [part, field]) => {
    const sibling = { ...first, [part]: { ...first[part], [field]: donor[part]?.[field] } };
    const reducer = new Reducer();
    reducer.reduce('Pod', first);
    assert.deepEqual(reducer.reduce('Pod', sibling), new Reducer().reduce('Pod', sibling));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('shapes that nothing holds are forgotten, and the others stay shared', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const table = new ShapeTable();
  const shapeAt = (priority) =>
    table.shapeOf({ namespace: 'default', role: 'workload', spec: { containers: [], priority } });
  const held = shapeAt(0);
  for (let priority = 1; priority < 1000; priority++) shapeAt(priority);
  for (let turn = 0; turn < 100 && table.size > 10; turn++) collectGarbage(await nextTurn());
  assert.ok(table.size <= 10, `${table.size} shapes are left`);
  assert.equal(shapeAt(0), held);
});

test.run();
