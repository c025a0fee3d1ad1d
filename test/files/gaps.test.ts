import assert from 'node:assert/strict';
import { test } from 'uvu';
import { readDumps } from '../../actors/files/dumps.ts';
import { KIND_NAMES } from '../../protocol/kubernetes/kinds.ts';
import { folder, list, node, pod, WHOLE, workload } from './fixtures.ts';

async function gapsOf(files) {
  const texts = Object.entries(files).map(([name, value]) => [`${name}.json`, JSON.stringify(value)]);
  return (await readDumps([folder(Object.fromEntries(texts))])).gaps;
}

const without = (kind) => WHOLE.filter((object) => object.kind !== kind);
const pods = (namespace) =>
  list(WHOLE.filter(({ kind, metadata }) => kind === 'Pod' && metadata.namespace === namespace));
const namespaces = (...names) => list(names.map((name) => ({ kind: 'Namespace', metadata: { name } })));
const byNamespace = { all: without('Pod'), shop: pods('shop'), system: pods('kube-system') };
const withClaim = pod('shop/db', 'a', {
  spec: { volumes: [{ name: 'd', persistentVolumeClaim: { claimName: 'data' } }] },
});
const counts = (more) => ({
  'kube-ebb.io/counts': { ...Object.fromEntries(KIND_NAMES.map((kind) => [kind, 0])), ...more },
});

const CASES = {
  'no PDBs': [{ all: without('PodDisruptionBudget') }, ['pdbs']],
  'an empty list of PDBs': [
    { all: without('PodDisruptionBudget'), x: { kind: 'PodDisruptionBudgetList', items: null } },
    [],
  ],
  'an empty List named after PDBs': [{ all: without('PodDisruptionBudget'), poddisruptionbudgets: list([]) }, []],
  'no owners': [{ all: without('ReplicaSet') }, ['owners']],
  'no DaemonSets': [{ all: without('DaemonSet') }, ['daemonsets']],
  'no volumes': [{ all: [...WHOLE, withClaim] }, ['volumes']],
  'no NodeClaims': [{ all: [...WHOLE, node('c', { 'karpenter.sh/nodepool': 'default' })] }, ['karpenter']],
  'a node left out': [{ all: [...WHOLE, pod('shop/web-3', 'c')] }, ['nodes']],
  'a workload in a namespace with no pods': [{ all: [...WHOLE, workload('StatefulSet', 'bank/db')] }, ['namespaces']],
  'pods of some namespaces': [byNamespace, ['namespaces']],
  'a namespace whose pods were not listed': [
    { ...byNamespace, ns: namespaces('shop', 'kube-system', 'bank') },
    ['namespaces'],
  ],
  'a list of pods for every namespace': [
    { ...byNamespace, ns: namespaces('shop', 'kube-system', 'bank'), 'pods/bank': list([]) },
    [],
  ],
  "ebb's own dump": [{ all: list([node('a')], counts({ Node: 1 })) }, []],
  "ebb's own dump, filtered": [
    { all: list(without('PodDisruptionBudget'), counts({ PodDisruptionBudget: 1 })) },
    ['pdbs'],
  ],
};
for (const [name, [files, codes]] of Object.entries(CASES)) {
  test(`gaps: ${name}`, async () =>
    assert.deepEqual(
      (await gapsOf(files)).map(({ code }) => code),
      codes,
    ));
}

test('a gap says what is missing, what that could change, and how to collect it', async () => {
  assert.deepEqual(await gapsOf({ all: without('PodDisruptionBudget') }), [
    {
      code: 'pdbs',
      missing: 'PodDisruptionBudgets',
      effect: 'A node shown as removable may be held by one.',
      kinds: ['PodDisruptionBudget'],
      collect: 'kubectl get poddisruptionbudgets -A -o json',
    },
  ]);
});

test.run();
