import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { TABLES } from '../../protocol/cluster/facts.ts';
import { PodShape } from '../../protocol/cluster/scheduling.ts';
import { EMPTY_MEMORY } from '../../protocol/cluster/state.ts';
import { keyOf, KIND_NAMES, kindOf, pathOf } from '../../protocol/kubernetes/kinds.ts';
import { InvalidObject, stripObject } from '../../protocol/kubernetes/parse.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import { generate } from '../differential/generate.ts';
import { machine, node, object, pdb, pod, pool, workload } from '../support/objects.ts';
import { machine as oldMachine, provisioner } from '../support/v1alpha5.ts';

const reduce = (raw) => new Reducer().reduce(raw.kind, raw);
const assertValid = ({ table, fact }) =>
  fact && (table === 'pods' ? PodShape.parse(fact.shape) : TABLES[table].parse(fact));
const viaJson = (value) => JSON.parse(JSON.stringify(value));

const SAMPLES = viaJson(
  [
    [1, 2, 4].map((seed) => generate(seed, 15).objects.filter(kindOf)),
    pool(),
    machine('a', { drifted: true }),
    provisioner(),
    oldMachine('b', { drifted: true, kubelet: { maxPods: 10 } }),
    pdb('web'),
    workload('agent', ['a'], { kind: 'DaemonSet' }),
    object('karpenter.sh/v1alpha1', 'NodeOverlay', 'discount', { spec: { priceAdjustment: '-10%' } }),
    object('v1', 'ConfigMap', 'kube-ebb', { data: { memory: JSON.stringify(EMPTY_MEMORY) } }),
  ].flat(Infinity),
);

test('an object is ours by its kind and API group', () => {
  const rows = [
    ['v1', 'Service', 'Service'],
    ['serving.knative.dev/v1', 'Service', undefined],
    ['longhorn.io/v1beta2', 'Node', undefined],
    ['hypershift.openshift.io/v1beta1', 'NodePool', undefined],
    ['batch.volcano.sh/v1alpha1', 'Job', undefined],
    ['extensions/v1beta1', 'DaemonSet', 'DaemonSet'],
    ['policy/v1beta1', 'PodDisruptionBudget', 'PodDisruptionBudget'],
    [undefined, 'Pod', 'Pod'],
    ['v1', 'Secret', undefined],
    ['v1', 'constructor', undefined],
    ['v1', 'ConfigMap', undefined],
  ];
  for (const [apiVersion, kind, ours] of rows)
    assert.equal(kindOf(object(apiVersion, kind, 'x')), ours, `${apiVersion} ${kind}`);
  assert.equal(kindOf(object('v1', 'ConfigMap', 'kube-ebb')), 'ConfigMap');
});

test('keys and paths follow the kind', () => {
  const named = { name: 'x', namespace: 'shop' };
  assert.deepEqual(
    ['Node', 'Pod', 'Job'].map((kind) => keyOf(kind, named)),
    ['x', 'shop/x', 'Job/shop/x'],
  );
  assert.equal(keyOf('ConfigMap', { name: 'kube-ebb' }), '');
  assert.equal(pathOf('Pod'), '/api/v1/pods');
  assert.equal(pathOf('Job', 'shop'), '/apis/batch/v1/namespaces/shop/jobs');
});

test('every kind reduces to a valid fact, and to the same one once stripped', () => {
  assert.deepEqual(new Set(SAMPLES.map(({ kind }) => kind)), new Set(KIND_NAMES));
  for (const raw of SAMPLES) {
    const change = reduce(raw);
    assertValid(change);
    const stripped = viaJson(stripObject(raw.kind, raw));
    assert.deepEqual(reduce(stripped), change);
    assert.deepEqual(viaJson(stripObject(raw.kind, stripped)), stripped);
  }
});

test('stripping leaves no environment, command, secret or foreign annotation', () => {
  const secret = 'hunter2';
  const leaky = { name: 'app', command: [secret], args: [secret], env: [{ name: secret, value: secret }] };
  const options = {
    annotations: { 'kubectl.kubernetes.io/last-applied-configuration': secret },
    spec: {
      containers: [leaky],
      initContainers: [leaky],
      imagePullSecrets: [{ name: secret }],
      volumes: [
        { name: secret, secret: { secretName: secret } },
        { name: 'host', hostPath: { path: secret } },
      ],
    },
    status: { message: secret },
  };
  const config = object('v1', 'ConfigMap', 'kube-ebb', { data: { token: secret } });
  for (const raw of [...workload('web', ['a'], options), node('a', options), config]) {
    assert.ok(!JSON.stringify(stripObject(raw.kind, raw)).includes(secret), raw.kind);
  }
  assert.throws(
    () => stripObject('ConfigMap', object('v1', 'ConfigMap', 'other', { data: { memory: secret } })),
    InvalidObject,
  );
});

test('an invalid object is refused with its name, the field and the cause', () => {
  const rows = [
    [
      pod('web', { cpu: '2 cores' }),
      /^Pod default\/web is not valid: spec\.containers\[0\]\.resources\.requests\.cpu: expected a quantity/,
    ],
    [pod('web', { memory: '-1Gi' }), /requests\.memory: expected a quantity of 0 or more/],
    [node('a', { metadata: { creationTimestamp: 'yesterday' } }), /^Node a .*creationTimestamp: expected a time/],
    [machine('a', { expireAfter: '30d' })[0], /spec\.expireAfter: expected Never or a duration/],
    [{ kind: 'Node', metadata: {} }, /^A Node is not valid: metadata\.name/],
    [
      object('v1', 'ConfigMap', 'kube-ebb', { data: { memory: '{"version":2}' } }),
      /data\.memory: damaged, or written by a later release/,
    ],
  ];
  for (const [raw, message] of rows) assert.throws(() => reduce(raw), { message });
});

test('nulls, and objects with no status or UID, are read', () => {
  const metadata = { name: 'x', labels: null, annotations: null, creationTimestamp: null, deletionTimestamp: 'null' };
  const { fact } = reduce({
    kind: 'Pod',
    metadata,
    spec: { containers: [{ resources: null }], volumes: null },
    status: null,
  });
  assert.deepEqual(
    [fact.key, fact.uid, fact.terminating, fact.shape.requests],
    ['default/x', 'Pod/default/x', false, { pods: 1 }],
  );
  assert.equal(reduce({ kind: 'Node', metadata }).fact.ready, false);
});

test('a damaged field gives a valid fact or an InvalidObject, never another error', () => {
  const damage = (value, [step, ...steps], junk) => {
    const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
    if (step === undefined || keys.length === 0) return junk;
    const key = keys[step % keys.length];
    return Object.assign(structuredClone(value), { [key]: damage(value[key], steps, junk) });
  };
  const junk = fc.oneof(
    fc.constantFrom(null, undefined, '', 'constructor', -1, {}, [], [null]),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const byKind = fc.oneof(...KIND_NAMES.map((kind) => fc.constantFrom(...SAMPLES.filter((raw) => raw.kind === kind))));
  const property = fc.property(byKind, fc.array(fc.nat(), { maxLength: 8 }), junk, (raw, steps, value) => {
    try {
      assertValid(new Reducer().reduce(raw.kind, damage(raw, steps, value)));
    } catch (error) {
      if (!(error instanceof InvalidObject)) throw error;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 4000 });
});

test.run();
