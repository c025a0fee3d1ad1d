import assert from 'node:assert/strict';
import { test } from 'uvu';
import { EMPTY_MEMORY } from '../../protocol/cluster/state.ts';
import { RECORD, ZONE } from '../../protocol/names.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import { allowance } from '../../workers/rules/budgets.ts';
import {
  attachLimits,
  CREATED,
  expression,
  machine,
  node,
  NOW,
  object,
  pdb,
  pool,
  service,
  volume,
  workload,
} from '../support/objects.ts';

const factOf = (raw) => new Reducer().reduce(raw.kind, raw).fact;
const assertHas = (fact, expected) =>
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, fact[key]])), expected);

const FENCE = { nodes: '0' };
const poolWith = (adopted, budgets) => factOf(pool('p', { adopted, disruption: { budgets } }));
const BUDGETS: [string, ...unknown[]][] = [
  // Name, adopted, budgets, fenced, nodes allowed out of 20.
  ['absent budgets are 10%', false, undefined, false, 2],
  ['an empty list is no limit', false, [], false, Infinity],
  ['an empty list is 0 once adopted', true, [], false, 0],
  ['a zero holds in a pool that is not adopted', false, [{ nodes: '5' }, FENCE], true, 0],
  ['the fence of an adopted pool is left out', true, [{ nodes: '5' }, FENCE], true, 5],
  ['a lone fence freezes', true, [FENCE], true, 0],
  ['a second zero freezes', true, [FENCE, { nodes: '5' }, FENCE], true, 0],
  ['a zero with reasons is no fence', true, [{ nodes: '0', reasons: ['Empty'] }], false, 0],
  ['a zero with a schedule is no fence', true, [{ nodes: '0', schedule: '@daily', duration: '1h' }], false, 0],
  ['an empty list of reasons matches none', false, [{ nodes: '1', reasons: [] }], false, Infinity],
  ...[
    { nodes: 'many' },
    { schedule: '@daily' },
    { duration: '1h' },
    { schedule: '@daily', duration: '1d' },
    { schedule: 'often', duration: '1h' },
  ].map((broken) => [
    `${JSON.stringify(broken)} freezes`,
    true,
    [FENCE, { nodes: '5', reasons: ['Drifted'], ...broken }],
    true,
    0,
  ]),
];
for (const [name, adopted, budgets, fenced, allowed] of BUDGETS) {
  test(`budgets: ${name}`, () => {
    const fact = poolWith(adopted, budgets);
    assert.deepEqual([fact.fenced, allowance(fact.budgets, 'empty', 20, NOW)], [fenced, allowed]);
  });
}

test('budgets: Drifted covers expiry too', () => {
  assert.deepEqual(poolWith(false, [{ nodes: '1', reasons: ['Drifted'] }]).budgets[0].reasons, ['drifted', 'expired']);
});

test('a pool gives its new nodes’ labels, its limits and its policy', () => {
  const disruption = { consolidationPolicy: 'WhenEmpty', consolidateAfter: '5m' };
  assertHas(factOf(pool('p', { labels: { team: 'x' }, disruption, spec: { limits: { cpu: 10, nodes: '0' } } })), {
    labels: { team: 'x', 'karpenter.sh/nodepool': 'p', 'karpenter.kwok.sh/kwoknodeclass': 'default' },
    limits: { cpu: 10_000, nodes: 0 },
    onlyWhenEmpty: true,
    consolidateAfterMs: 300_000,
    usable: true,
    static: false,
  });
  assertHas(factOf(pool('p', { disruption: { consolidateAfter: 'Never' }, spec: { replicas: 0 } })), {
    consolidateAfterMs: undefined,
    static: true,
  });
  assert.equal(factOf(pool('p', { status: { conditions: [{ type: 'Ready', status: 'False' }] } })).usable, false);
  assert.equal(factOf(pool('p', { metadata: { deletionTimestamp: CREATED } })).usable, false);
});

test('a claim gives its lifetime and its drift', () => {
  const since = Date.parse(CREATED);
  const [claim] = machine('a', { expireAfter: '2h', drifted: true });
  assertHas(factOf(claim), {
    pool: 'default',
    providerId: 'kwok://a',
    initializedAt: since,
    lifetimeMs: 7_200_000,
    drift: { reason: 'NodePoolDrifted', since },
  });
  claim.status.conditions.at(-1).status = 'False';
  claim.metadata.creationTimestamp = null;
  assertHas(factOf(claim), { drift: undefined, lifetimeMs: undefined });
});

test('a node gives its role, its opt-out and its record', () => {
  const role = 'node-role.kubernetes.io';
  for (const options of [
    { labels: { [`${role}/control-plane`]: '' } },
    { taints: [{ key: `${role}/master`, effect: 'NoSchedule' }] },
  ]) {
    assert.equal(factOf(node('a', options)).controlPlane, true);
  }
  assertHas(factOf(node('a', { labels: { [`${role}/worker`]: '' } })), {
    controlPlane: false,
    optOut: undefined,
    record: undefined,
  });
  for (const key of ['karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/scale-down-disabled']) {
    assert.equal(factOf(node('a', { annotations: { [key]: 'true' } })).optOut, key);
    assert.equal(factOf(node('a', { annotations: { [key]: '1h' } })).optOut, undefined);
  }
  const record = { version: 1, id: 'c', reason: 'empty', phase: 'draining', since: 1, launch: [] };
  const recordOf = (text) => factOf(node('a', { annotations: { [RECORD]: text } })).record;
  assert.deepEqual(recordOf(JSON.stringify(record)), record);
  for (const text of ['', '{', JSON.stringify({ ...record, version: 2 })]) assert.equal(recordOf(text), 'unreadable');
});

test('a PDB allows nothing while its status lags, and tells an empty selector from none', () => {
  assert.equal(factOf(pdb('web', { allowed: 2 })).allowed, 2);
  assert.equal(factOf(pdb('web', { allowed: 2, metadata: { generation: 2 } })).allowed, 0);
  assert.deepEqual(factOf(pdb('web', { spec: { selector: {} } })).selector, []);
  assert.equal(factOf(pdb('web', { spec: { selector: null } })).selector, null);
});

test('a DaemonSet’s next pod has the tolerations that its controller adds', () => {
  const tolerated = (spec) =>
    factOf(workload('agent', [], { kind: 'DaemonSet', spec })[0]).daemon.tolerations.map(
      ({ key }) => key.split('/')[1],
    );
  assert.deepEqual(tolerated({}), [
    'disk-pressure',
    'memory-pressure',
    'not-ready',
    'pid-pressure',
    'unreachable',
    'unschedulable',
  ]);
  assert.ok(tolerated({ hostNetwork: true }).includes('network-unavailable'));
});

test('a controller gives its selector, its replicas and its pin', () => {
  const [owner] = workload('web', ['a', 'b'], { kind: 'ReplicationController', spec: { nodeName: 'a' } });
  assertHas(factOf(owner), {
    selector: [expression('app', 'In', 'web')],
    replicas: 2,
    pinnedTo: 'a',
    daemon: undefined,
  });
});

test('a Service with no selector has no fact', () => {
  assert.equal(factOf(service('external', {})), undefined);
  assert.deepEqual(factOf(service('web')), { namespace: 'default', selector: { app: 'web' } });
});

test('storage gives zones, drivers and limits', () => {
  const [claim, disk] = volume('data', {
    labels: { [ZONE]: 'b__a' },
    spec: { csi: null, gcePersistentDisk: { pdName: 'x' } },
  });
  assertHas(factOf(disk), {
    zones: [expression(ZONE, 'In', 'a', 'b')],
    driver: 'pd.csi.storage.gke.io',
    nodeAffinity: undefined,
  });
  assert.equal(factOf(claim).volume, 'data');
  assert.equal(factOf({ ...claim, status: { phase: 'Pending' } }).volume, '');
  assert.deepEqual(factOf(attachLimits('a', { full: 0, boundless: undefined })), { full: 0 });
  const metadata = { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } };
  const storageClass = object('storage.k8s.io/v1', 'StorageClass', 'gp2', {
    metadata,
    provisioner: 'kubernetes.io/aws-ebs',
  });
  assertHas(factOf(storageClass), { driver: 'ebs.csi.aws.com', isDefault: true });
});

test('an overlay is in micro-dollars, and has no fact if Karpenter rejects it', () => {
  const overlay = (spec, status?) => factOf(object('karpenter.sh/v1alpha1', 'NodeOverlay', 'o', { spec, status }));
  assert.equal(overlay({ price: '0.1728' }).price, 172_800);
  assert.deepEqual(overlay({ priceAdjustment: '-.05' }).adjustment, { amount: -50_000, percent: false });
  assert.deepEqual(overlay({ priceAdjustment: '+12.5%' }).adjustment, { amount: 12.5, percent: true });
  assert.equal(overlay({ price: '1' }, { conditions: [{ type: 'ValidationSucceeded', status: 'False' }] }), undefined);
});

test('ebb’s ConfigMap holds its memory', () => {
  const memory = { ...EMPTY_MEMORY, failedPools: { p: { until: 5, failures: 1, message: 'no capacity' } } };
  const config = object('v1', 'ConfigMap', 'kube-ebb', { data: { memory: JSON.stringify(memory) } });
  assert.deepEqual(new Reducer().reduce('ConfigMap', config), { table: 'memory', key: '', fact: memory });
  assert.equal(factOf({ ...config, data: null }), undefined);
});

test.run();
