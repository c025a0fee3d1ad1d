import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import { adopt, handBack, standDown } from '../../protocol/karpenter/handover.ts';
import { HASH, HASH_VERSION, provisionerHash, templateHash } from '../../protocol/karpenter/hash.ts';
import { claimName } from '../../protocol/karpenter/claim.ts';
import { nodeClaim } from '../../protocol/karpenter/node-claim.ts';
import { NodePool, Template } from '../../protocol/karpenter/node-pool.ts';
import { ProvisionerSpec } from '../../protocol/karpenter/provisioner.ts';
import { ADOPTED, CAPACITY_TYPE, COMMAND, INSTANCE_TYPE, NODE_POOL, ZONE } from '../../protocol/names.ts';

const KARPENTERS_HASHES = new URL('../../../shared/data/drift-hashes.jsonl', import.meta.url);
const nodeClassRef = { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name: 'default' };

const pool = ({ annotations = {}, template = {}, metadata, ...spec } = {}) =>
  NodePool.parse({
    metadata: { name: 'default', uid: 'pool-uid', resourceVersion: '7', annotations },
    spec: { template: { metadata, spec: { nodeClassRef, expireAfter: '720h', ...template } }, ...spec },
  });
const hashOf = (options) => templateHash(pool(options).spec.template);

test('the hash is the one on live NodePools', () => {
  assert.equal(hashOf(), '6821555240594823858');
  const monitoring = {
    nodeClassRef: { ...nodeClassRef, name: 'monitoring' },
    taints: [{ key: 'dedicated', value: 'monitoring', effect: 'NoSchedule' }],
  };
  assert.equal(
    hashOf({ metadata: { labels: { work_type: 'monitoring' } }, template: monitoring }),
    '3585001658261092566',
  );
  const auto = {
    nodeClassRef: { group: 'eks.amazonaws.com', kind: 'NodeClass', name: 'default' },
    expireAfter: '336h',
    terminationGracePeriod: '24h',
  };
  assert.equal(hashOf({ metadata: {}, template: auto }), '4012513481623584108');
});

if (existsSync(KARPENTERS_HASHES)) {
  test('the hash is the one that Karpenter computed for 60 random NodePools and 60 Provisioners', () => {
    const rows = readFileSync(KARPENTERS_HASHES, 'utf8').trim().split('\n');
    assert.equal(rows.length, 120);
    for (const { kind, spec, hash } of rows.map((row) => JSON.parse(row))) {
      const computed =
        kind === 'NodePool'
          ? templateHash(Template.parse(spec.template))
          : provisionerHash(ProvisionerSpec.parse(spec));
      assert.equal(computed, hash, JSON.stringify(spec));
    }
  });
}

const launch = {
  name: 'default-abc-0',
  pool: 'default',
  instanceType: 'm6a.large',
  alternatives: ['m5.large'],
  zone: 'us-east-1a',
  capacityType: 'spot',
  price: 1,
  labels: { team: 'shop' },
  requests: { cpu: 1500, memory: 2 ** 31, pods: 3, 'nvidia.com/gpu': 0 },
};

const withoutKey = (entry) => Object.fromEntries(Object.entries(entry).filter(([field]) => field !== 'key'));

test('a claim carries its pool, its command and the pinned offering', () => {
  const family = { key: 'karpenter.k8s.aws/instance-family', operator: 'Exists', minValues: 2 };
  const requirements = [
    family,
    { key: INSTANCE_TYPE, operator: 'Exists', minValues: 2 },
    { key: ZONE, operator: 'In', values: ['us-east-1a', 'us-east-1b'], minValues: 2 },
    { key: 'team', operator: 'Exists' },
  ];
  const startupTaints = [{ key: 'cni', effect: 'NoExecute' }];
  const from = pool({
    metadata: { labels: { tier: 'web' }, annotations: { note: 'kept' } },
    template: { requirements, startupTaints, expireAfter: 'Never' },
  });
  const { metadata, spec } = nodeClaim(from, launch, 'abc').claim;
  assert.deepEqual(metadata.labels, {
    team: 'shop',
    tier: 'web',
    [NODE_POOL]: 'default',
    'karpenter.k8s.aws/ec2nodeclass': 'default',
    [COMMAND]: 'abc',
  });
  assert.deepEqual(metadata.annotations, {
    note: 'kept',
    [HASH]: templateHash(from.spec.template),
    [HASH_VERSION]: 'v3',
  });
  assert.equal(metadata.ownerReferences[0].uid, 'pool-uid');
  assert.deepEqual([spec.expireAfter, spec.startupTaints], ['Never', startupTaints]);
  assert.deepEqual(spec.resources.requests, { cpu: '1500m', memory: '2147483648', pods: '3' });
  const entries = (key) => spec.requirements.filter((entry) => entry.key === key).map(withoutKey);
  assert.deepEqual(entries(INSTANCE_TYPE), [{ operator: 'In', values: ['m6a.large', 'm5.large'], minValues: 2 }]);
  assert.deepEqual(entries(ZONE), [{ operator: 'In', values: ['us-east-1a'], minValues: 1 }]);
  assert.deepEqual(entries(CAPACITY_TYPE), [{ operator: 'In', values: ['spot'] }]);
  assert.deepEqual(entries('team'), [{ operator: 'In', values: ['shop'] }]);
  assert.deepEqual(entries(family.key), [{ operator: 'Exists', minValues: 2 }]);
});

test('no claim is made with too few types, or while the hash lags the template', () => {
  const requirements = [{ key: INSTANCE_TYPE, operator: 'Exists', minValues: 3 }];
  assert.match(nodeClaim(pool({ template: { requirements } }), launch, 'abc').refused, /at least 3 instance types/);
  const lagging = pool({ annotations: { [HASH]: '1', [HASH_VERSION]: 'v3' } });
  assert.match(nodeClaim(lagging, launch, 'abc').refused, /not yet updated its hash/);
});

test('a hash of an unknown version is copied', () => {
  const annotations = { [HASH]: '1', [HASH_VERSION]: 'v4' };
  assert.deepEqual(nodeClaim(pool({ annotations }), launch, 'abc').claim.metadata.annotations, annotations);
});

test('the name of a claim is a valid host name, however long its pool is called', () => {
  assert.match(claimName(`${'a'.repeat(39)}.${'b'.repeat(23)}`, '0123456789', 99), /^a{39}-0123456789-99$/);
});

function edited(before, change) {
  const patch = change(before);
  if (!patch) return before;
  assert.equal(patch.metadata.resourceVersion, '7');
  const mark = patch.metadata.annotations[ADOPTED];
  const disruption = patch.spec?.disruption ?? before.spec.disruption;
  return pool({ annotations: mark === null ? {} : { [ADOPTED]: mark }, disruption });
}
const nodes = (of) => of.spec.disruption.budgets.map((budget) => budget.nodes);

for (const { name, budgets, adopted, released } of [
  { name: 'no budgets', budgets: undefined, adopted: ['10%', '0'], released: ['10%'] },
  { name: 'no limit', budgets: [], adopted: ['100%', '0'], released: ['100%'] },
  { name: 'a freeze', budgets: [{ nodes: '0' }], adopted: ['0', '0'], released: ['0'] },
  {
    name: 'a nightly freeze',
    budgets: [{ nodes: '0', schedule: '@daily', duration: '1h' }],
    adopted: ['0', '0'],
    released: ['0'],
  },
]) {
  test(`a pool with ${name} keeps its pace through adoption and release`, () => {
    const taken = edited(pool({ disruption: { budgets } }), adopt);
    assert.deepEqual(nodes(taken), adopted);
    assert.equal(adopt(taken), undefined);
    const halfway = edited(taken, standDown);
    assert.deepEqual(nodes(halfway), adopted);
    assert.deepEqual(edited(halfway, adopt), taken);
    const back = edited(halfway, handBack);
    assert.deepEqual([nodes(back), back.metadata.annotations], [released, {}]);
    if (budgets?.length) assert.deepEqual(back.spec.disruption.budgets, budgets);
    assert.equal(handBack(back), undefined);
  });
}

test('release keeps a freeze that replaced the fence', () => {
  const frozen = pool({ annotations: { [ADOPTED]: 'true' }, disruption: { budgets: [{ nodes: '0' }] } });
  assert.deepEqual(nodes(edited(frozen, handBack)), ['0']);
});

test('H9 a static pool is not adopted', () => {
  assert.throws(() => adopt(pool({ replicas: 3 })), /is static/);
});

test.run();
