import assert from 'node:assert/strict';
import { test } from 'uvu';
import { DO_NOT_DISRUPT, HOSTNAME, SKIP, ZONE } from '../../protocol/names.ts';
import { MARKED } from '../planner/support.ts';
import { prefersGold } from '../simulation/policies.ts';
import { machine, NOW, pdb, pool, volume, workload } from '../support/objects.ts';
import { governed, inMinutes } from './support.ts';

const ON = { deprovisioners: { misplacement: true } };
const PREFERRED = { ...ON, misplaced: { preferred: true } };
const labelSelector = { matchLabels: { app: 'web' } };
const IN_B = { nodeSelector: { [ZONE]: 'zone-b' } };
const APART = {
  affinity: {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, labelSelector }] },
  },
};
const SPREAD = {
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', labelSelector }],
};
const tainted = (key) => ({ taints: [{ key, effect: 'NoSchedule' }] });

const cluster = (homes, options, a = {}, b = {}) => [
  pool(),
  machine('a', a),
  machine('b', { zone: 'zone-b', labels: { tier: 'gold' }, ...b }),
  workload('web', homes, options),
];
const astray = (options = {}, ...nodes) => cluster(['a'], { spec: IN_B, ...options }, ...nodes);
const found = async (objects, file = ON, known = {}) =>
  (await governed(objects, file, known).plan()).misplaced.pods.map(({ code, to, held }) =>
    [code, to, held?.code].filter(Boolean).join(' '),
  );

function tied(objects) {
  const [, first] = objects.at(-1);
  first.spec.volumes = [{ name: 'disk', persistentVolumeClaim: { claimName: 'disk' } }];
  return objects;
}

const CASES = [
  ['a node selector that no longer holds', astray(), ['node-affinity b']],
  ['a taint that is not tolerated', cluster(['a'], {}, tainted('dedicated')), ['taint b']],
  [
    'two pods that should be apart',
    cluster(['a', 'a'], { spec: APART }),
    ['pod-anti-affinity b', 'pod-anti-affinity b'],
  ],
  ['a skew that is too great', cluster(['a', 'a'], { spec: SPREAD }), ['spread b', 'spread b']],
  ['a preferred node with room', cluster(['a'], { spec: prefersGold }), ['preference b'], PREFERRED],
  ['a preference, unless it is asked for', cluster(['a'], { spec: prefersGold }), []],
  ['a preferred node with no room', cluster(['a'], { spec: prefersGold, cpu: 2 }, {}, { cpu: 1 }), [], PREFERRED],
  ['a skew that is allowed', cluster(['a', 'a', 'b'], { spec: SPREAD }), []],
  ['a cordon', cluster(['a'], {}, { cordoned: true }), []],
  ["an autoscaler's taint", cluster(['a'], {}, tainted('karpenter.sh/disrupted')), []],
  [
    'a neighbour that is stopping',
    [cluster(['a'], { spec: APART }), workload('old', ['a'], { labels: { app: 'web' }, terminating: true })],
    [],
  ],
  ['no room where it belongs', astray({ cpu: 2 }, {}, { cpu: 1 }), ['node-affinity']],
  ['room only on a node that is marked to go', astray({}, {}, MARKED), ['node-affinity']],
  ['room only on a drifted node', astray({}, {}, { drifted: true }), ['node-affinity']],
  [
    'one replica with a better place, and one whose disk ties it down',
    [volume('disk', { zone: 'zone-a' }), tied(cluster(['a', 'a'], { kind: 'StatefulSet' }, tainted('dedicated')))],
    ['taint b', 'taint'],
  ],
  ['the selector switched off', astray(), ['node-affinity b policy'], {}],
  ['a PDB', [astray(), pdb('web')], ['node-affinity b pdb']],
  ['an opt-out', astray({ annotations: { [DO_NOT_DISRUPT]: 'true' } }), ['node-affinity b opt-out']],
  ["a team's opt-out", astray({ annotations: { [SKIP]: 'misplaced' } }), ['node-affinity b team']],
  [
    'a closed window',
    astray(),
    ['node-affinity b window'],
    { ...ON, windows: [{ deny: 'thu', reasons: ['misplaced'] }] },
  ],
  [
    'a pod that ebb has just put there',
    astray({ metadata: { creationTimestamp: inMinutes(-1) } }),
    ['node-affinity b cooldown'],
    ON,
    { history: { moved: { 'uid-replicaset-default-web': { at: NOW } } } },
  ],
];

for (const [what, objects, expected, ...rest] of CASES)
  test(`misplaced pods: ${what as string}`, async () => assert.deepEqual(await found(objects, ...rest), expected));

test('consolidation does not take a pod off the node that it was moved to for its preference', async () => {
  const objects = [cluster(['b'], { spec: prefersGold }), workload('other', ['a'])];
  assert.equal((await governed(objects, ON).explain('b'))[0].removable, true);
  assert.equal((await governed(objects, PREFERRED).explain('b'))[0].control, 'misplaced.preferred');
});

test.run();
