import assert from 'node:assert/strict';
import { test } from 'uvu';
import { Ledger } from '../../actors/ingest/ledger.ts';
import { ONLY } from '../../protocol/cluster/state.ts';
import { Config, policyOf } from '../../protocol/config.ts';
import { provisionerHash } from '../../protocol/karpenter/hash.ts';
import { BETA_LABELS, HASHED, PROVISIONER_HASH, ZONE } from '../../protocol/names.ts';
import { describeDrift } from '../../workers/rules/drift.ts';
import { machinesOf } from '../../workers/rules/machines.ts';
import * as v1 from '../support/objects.ts';
import { expression, instanceType, NOW, stateOf, workload } from '../support/objects.ts';
import { machine, provisioner } from '../support/v1alpha5.ts';
import { asking } from '../support/workers.ts';
import { CATALOG, planned } from './support.ts';

const driftOf = (...objects) => describeDrift(machinesOf(stateOf(objects))[0]);
const idle = { switches: {} };

test('drift names the field that changed, as far as the claim tells', () => {
  const taints = [{ key: 'a', effect: 'NoSchedule' }];
  const rows = [
    [{ taints }, 'has changed taints'],
    [{ labels: { team: 'shop' } }, 'has changed label team'],
    [{ spec: { kubeletConfiguration: { maxPods: 20 } } }, 'has changed kubeletConfiguration.maxPods'],
    [{ spec: { annotations: { a: 'b' } } }, 'has changed an annotation, or dropped a label'],
    [{ requirements: [expression(BETA_LABELS[ZONE], 'In', 'zone-b')] }, `requires ${ZONE}=zone-b, and it has zone-a`],
  ];
  for (const [options, says] of rows)
    assert.equal(driftOf(provisioner('default', options), machine('a')), `pool default ${says as string}`);
  assert.equal(
    driftOf(v1.pool('default', { expireAfter: '1h' }), v1.machine('a', { drifted: true })),
    'pool default has changed expireAfter',
  );
});

test('an upgrade, a new hash version, a missing hash or an incomplete catalog drifts nothing', async () => {
  const upgraded = { [PROVISIONER_HASH]: '42', [HASHED]: `${provisionerHash({})}@1` };
  const newVersion = { 'karpenter.sh/nodepool-hash': '42', 'karpenter.sh/nodepool-hash-version': 'v4' };
  const clusters = [
    [provisioner('default', { ...idle, annotations: upgraded }), machine('a'), machine('b', { hash: '42' })],
    [provisioner('default', idle), machine('a', { hash: '' })],
    [provisioner('default', { ...idle, hashed: false }), machine('a', { drifted: true })],
    [
      v1.pool('default', {
        disruption: { consolidateAfter: 'Never' },
        metadata: { annotations: newVersion },
        adopted: false,
      }),
      v1.machine('a'),
    ],
  ];
  for (const objects of clusters) assert.deepEqual((await planned(objects, [instanceType('other')])).removed, []);
});

test('empty nodes go together and the others one by one, unless the configuration has a budget', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const objects = [
    provisioner('default', idle),
    names.map((name) => machine(name, { drifted: true })),
    workload('web', names.slice(3), { cpu: 3 }),
  ];
  const waveSizes = async (config) => {
    const state = stateOf(objects, CATALOG);
    state.apply({ table: 'policy', key: ONLY, fact: policyOf(Config.parse({ version: 1, ...config })) });
    return (await asking(state).plan()).waves.map((wave) => wave.flatMap(({ remove }) => remove).length);
  };
  assert.deepEqual(await waveSizes({}), [3, 1, 1, 1]);
  assert.deepEqual(await waveSizes({ budgets: [{ nodes: 2 }] }), [2, 2, 2]);
});

test('a Provisioner has no deadline to get ahead of, so its nodes live their whole TTL', async () => {
  const removedWith = async (spareSeconds) => {
    const switches = { ttlSecondsUntilExpired: (NOW - Date.parse(v1.CREATED)) / 1000 + spareSeconds };
    return (await planned([provisioner('default', { switches }), machine('a')])).removed;
  };
  assert.deepEqual([await removedWith(1), await removedWith(0)], [[], ['a']]);
});

function ledgerOf(now) {
  const ledger = new Ledger(() => {}, now);
  const sinks = {};
  const send = (verb, object) => {
    const sink = (sinks[object.kind] ??= ledger.sinkFor(object.kind));
    if (verb === 'replace') sink.replace([sink.digest(object)]);
    else sink[verb](sink.digest(object));
  };
  return { state: ledger.state, send };
}

test('the emptiness TTL runs from when the last pod left', async () => {
  const { state, send } = ledgerOf(() => NOW);
  const [owner, pod] = workload('job', ['a']);
  for (const object of [
    provisioner('default', { switches: { ttlSecondsAfterEmpty: 60 } }),
    ...machine('a'),
    owner,
    pod,
  ])
    send('update', object);
  send('remove', pod);
  const codeAt = async (now) => (await asking(state, { now }).explain('a'))[0].code;
  assert.deepEqual([await codeAt(NOW + 59_000), await codeAt(NOW + 60_000)], ['too-recent', 'empty']);
});

test("a NodePool hides a Provisioner of its name, and does not take on that one's Machines", async () => {
  const { state, send } = ledgerOf(() => NOW);
  for (const object of [v1.pool(), provisioner(), ...machine('a')]) send('replace', object);
  assert.equal((await asking(state).explain('a'))[0].code, 'unmanaged');
  send('remove', v1.pool());
  assert.equal((await asking(state).explain('a'))[0].code, 'empty');
});

test.run();
