import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { HOSTNAME, ZONE } from '../../protocol/names.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import {
  canonicalTerms,
  canonicalTolerations,
  discourages,
  matchesNode,
  matchesPod,
  preferredWeight,
  tolerates,
  untolerated,
} from '../../protocol/selectors.ts';
import { expression, node, pod } from '../support/objects.ts';
import { simulate } from './simulate.ts';

const shapeOf = (spec) => new Reducer().reduce('Pod', pod('p', { spec, namespace: 'own' })).fact.shape;
const required = (rule) => ({ requiredDuringSchedulingIgnoredDuringExecution: rule });
const anyOf = (...nodeSelectorTerms) => ({ affinity: { nodeAffinity: required({ nodeSelectorTerms }) } });
const allOf = (...matchExpressions) => ({ matchExpressions });
const named = (operator, name) => ({ matchFields: [expression('metadata.name', operator, name)] });

const NODE = { name: 'a', labels: { disk: 'ssd', cores: '10' } };
const [SSD, HDD] = [expression('disk', 'In', 'ssd'), expression('disk', 'In', 'hdd')];

test('P1 each of the six operators matches as in kube-scheduler', () => {
  const rows = [
    [true, 'disk', 'In', 'hdd', 'ssd'],
    [false, 'absent', 'In', ''],
    [true, 'absent', 'NotIn', 'x'],
    [false, 'disk', 'NotIn', 'ssd'],
    [true, 'disk', 'Exists'],
    [false, 'constructor', 'Exists'],
    [true, 'absent', 'DoesNotExist'],
    [false, 'disk', 'DoesNotExist'],
    [true, 'cores', 'Gt', '9'],
    [false, 'cores', 'Gt', '10'],
    [true, 'cores', 'Lt', '11'],
    [false, 'cores', 'Lt', '10'],
    [false, 'disk', 'Lt', '1'],
    [false, 'absent', 'Lt', '1'],
  ];
  for (const [matches, ...row] of rows)
    assert.equal(matchesNode(shapeOf(anyOf(allOf(expression(...row)))), NODE), matches, row.join(' '));
});

test('P1 terms are alternatives, and all within a term must hold, as must the node selector', () => {
  const rows = [
    [true, {}],
    [true, anyOf(allOf(HDD), allOf(SSD))],
    [false, anyOf(allOf(HDD, SSD))],
    [true, anyOf({ ...allOf(SSD), ...named('In', 'a') })],
    [false, anyOf({ ...allOf(SSD), ...named('NotIn', 'a') })],
    [false, anyOf({})],
    [false, anyOf()],
    [true, { nodeSelector: { disk: 'ssd', cores: '10' } }],
    [false, { nodeSelector: { cores: '2' }, ...anyOf(allOf(SSD)) }],
    [false, { nodeSelector: { cores: '10' }, ...anyOf(allOf(HDD)) }],
  ];
  for (const [matches, spec] of rows) assert.equal(matchesNode(shapeOf(spec), NODE), matches, JSON.stringify(spec));
});

test('P2 tolerations are matched against one taint', () => {
  const taint = { key: 'k', value: 'v', effect: 'NoSchedule' };
  const rows = [
    [true, { operator: 'Exists' }],
    [true, { key: 'k', operator: 'Exists' }],
    [true, { key: 'k', value: 'v' }],
    [true, { key: 'k', operator: 'Equal', value: 'v', effect: 'NoSchedule' }],
    [false, { key: 'k' }],
    [false, { key: 'other', operator: 'Exists' }],
    [false, { operator: 'Exists', effect: 'NoExecute' }],
  ];
  for (const [matches, toleration] of rows) {
    assert.equal(
      tolerates(shapeOf({ tolerations: [toleration] }).tolerations, taint),
      matches,
      JSON.stringify(toleration),
    );
  }
});

test('P2 and against the taints that a filter picks', () => {
  const taints = ['NoSchedule', 'NoExecute', 'PreferNoSchedule'].map((effect) => ({ key: 'k', value: '', effect }));
  const { tolerations } = shapeOf({ tolerations: [{ key: 'k', effect: 'NoSchedule' }] });
  assert.deepEqual(untolerated(tolerations, taints), [taints[1]]);
  assert.deepEqual(untolerated(tolerations, taints, discourages), [taints[2]]);
});

test('P3 selectors and tolerations are equal whatever their order and repeats, and are left as they were', () => {
  const word = fc.constantFrom('a', 'b', 'c');
  const few = (item) => fc.array(item, { maxLength: 3 });
  const requirements = few(fc.record({ key: word, operator: fc.constantFrom('In', 'NotIn'), values: few(word) }));
  const terms = few(fc.record({ labels: requirements, fields: requirements }));
  const tolerations = few(fc.record({ key: word, value: word, effect: word, seconds: fc.option(fc.nat(2)) }));
  const jumbled = (value) => {
    if (Array.isArray(value)) return [...value.toReversed().map(jumbled), ...value];
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value)
        .reverse()
        .map(([key, field]) => [key, jumbled(field)]),
    );
  };
  for (const [canonical, lists] of [
    [canonicalTerms, terms],
    [canonicalTolerations, tolerations],
  ]) {
    const property = fc.property(lists, (list) => {
      const before = JSON.stringify(list);
      assert.equal(JSON.stringify(canonical(jumbled(list))), JSON.stringify(canonical(list)));
      assert.equal(JSON.stringify(list), before);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  }
});

test('P3 an empty operator equals Equal, and seconds make a difference', () => {
  const canonical = (fields) => shapeOf({ tolerations: [{ key: 'k', effect: 'NoExecute', ...fields }] }).tolerations;
  assert.deepEqual(canonical({}), canonical({ operator: 'Equal' }));
  assert.notDeepEqual(canonical({}), canonical({ tolerationSeconds: 0 }));
});

test('P4 a node’s weight is the sum of the preferences that it matches, and a malformed one adds nothing', () => {
  const preferences = [
    [1, allOf(SSD)],
    [1, allOf(SSD)],
    [4, named('In', 'a')],
    [8, allOf(HDD)],
    [16, allOf(expression('disk', 'NotIn'))],
    [32, allOf(expression('cores', 'Gt', 'few'))],
    [64, {}],
  ].map(([weight, preference]) => ({ weight, preference }));
  const { preferredNodes } = shapeOf({
    affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferences } },
  });
  assert.equal(preferredWeight(preferredNodes, NODE), 6);
});

test('P5 a term covers the namespaces that it lists or selects, else the pod’s own', () => {
  const namespaces = { own: {}, listed: {}, selected: { team: 'x' } };
  const covered = (fields, labels = { app: 'web' }) => {
    const written = { topologyKey: ZONE, labelSelector: { matchLabels: { app: 'web' } }, ...fields };
    const [term] = shapeOf({ affinity: { podAffinity: required([written]) } }).affinity;
    return Object.keys(namespaces).filter((namespace) =>
      matchesPod(term, { namespace, labels }, namespaces[namespace]),
    );
  };
  const namespaceSelector = { matchLabels: { team: 'x' } };
  assert.deepEqual(covered({}), ['own']);
  assert.deepEqual(covered({ namespaces: ['listed'] }), ['listed']);
  assert.deepEqual(covered({ namespaceSelector }), ['selected']);
  assert.deepEqual(covered({ namespaces: ['listed'], namespaceSelector }), ['listed', 'selected']);
  assert.deepEqual(covered({ namespaceSelector: {} }), ['own', 'listed', 'selected']);
  assert.deepEqual(covered({ namespaceSelector: {} }, { app: 'db' }), []);
  assert.deepEqual(covered({ labelSelector: null }), []);
});

test('P6 a running pod violates its anti-affinity when another matching pod is in its domain', () => {
  const nodes = [node('a'), node('same-zone'), node('other-zone', { zone: 'zone-b' }), node('no-zone', { zone: null })];
  const labels = { app: 'web' };
  const violates = (topologyKey, on, ...others) => {
    const term = { topologyKey, labelSelector: { matchLabels: labels }, namespaceSelector: {} };
    const spec = { affinity: { podAntiAffinity: required([term]) } };
    const { cluster, pods, refusal } = simulate([nodes, others, pod('web', { node: on, labels, spec })]);
    cluster.unbind(pods.get('web'));
    return refusal('web', on)?.code === 'pod-anti-affinity';
  };
  const peer = (on, options = {}) => pod('peer', { node: on, labels, ...options });
  assert.equal(violates(ZONE, 'a'), false, 'not by itself');
  assert.equal(violates(ZONE, 'a', peer('same-zone')), true);
  assert.equal(violates(ZONE, 'a', peer('other-zone')), false);
  assert.equal(violates(HOSTNAME, 'a', peer('same-zone')), false);
  assert.equal(violates(ZONE, 'a', peer('a', { labels: { app: 'db' } })), false);
  assert.equal(violates(ZONE, 'no-zone', peer('no-zone')), false, 'a node without the label is in no domain');
  assert.equal(
    violates(ZONE, 'a', pod('web', { node: 'a', labels, namespace: 'other' })),
    true,
    'a namesake is another pod',
  );
});

test.run();
