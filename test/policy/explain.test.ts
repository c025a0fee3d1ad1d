// Each control by name in `explain` and in `plan`, with when it lifts. It is midnight UTC on a Thursday.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { DO_NOT_DISRUPT, MARK_TAINT, SKIP, WINDOW, ZONE } from '../../protocol/names.ts';
import { anchor, inCommand, LARGE } from '../planner/support.ts';
import { prefersGold, rollingOut, softlySpread } from '../simulation/policies.ts';
import { instanceType, machine, NOW, pod, pool, workload } from '../support/objects.ts';
import { governed, HOUR, inMinutes, MINUTE, policyFor } from './support.ts';

/** But for the control, `a` would go and its pods move to `b`. */
const cluster = (pods = workload('web', ['a']), a = {}, b = {}) => [
  pool(),
  machine('a', a),
  machine('b', b),
  anchor('b'),
  pods,
];
const asks = (annotations, more = {}) => workload('web', ['a'], { annotations, ...more });
const WEB = 'uid-replicaset-default-web';
const SINCE_MIDNIGHT = { lastPodEventAt: inMinutes(0) };
const CLOSED = { taints: [{ key: MARK_TAINT, effect: 'NoSchedule', value: `${NOW / 1000}` }] };
const ONLY_SMALL = { catalog: [instanceType('medium', { cpu: 4 }), instanceType('large', { cpu: 8 })] };
const bigPod = [pool(), machine('a', LARGE), workload('web', ['a'], { cpu: 3 })];
const expiringIn = (minutes) => ({ expireAfter: '100h', createdAt: inMinutes(minutes - 6000) });
const STAGES = { stages: [{ clusters: ['dev'] }, { clusters: ['prod'] }] };

/** The control, the file, the cluster, the minutes until it lifts or else what lifts it, and what else is known. */
const HOLDS = [
  ['windows', { timeZone: 'Europe/Berlin', windows: [{ allow: 'thu 03:00-05:00' }] }, cluster(), 120],
  ['windows', { windows: [{ deny: '2026-01-01..2026-01-08', reasons: ['Underutilized'] }] }, cluster(), 24 * 60],
  [
    'rates.nodesPerHour',
    { rates: { nodesPerHour: 1 } },
    cluster(),
    40,
    { history: { charges: { x: { at: NOW - 20 * MINUTE, pool: 'default', nodes: 1, evictions: 0 } } } },
  ],
  [
    'rates.evictionsPerHour',
    { rates: { evictionsPerHour: 1 } },
    cluster(workload('web', ['a', 'a'])),
    /when that is 2/,
  ],
  ['saving.monthly', { saving: { monthly: 200 } }, cluster(), /save \$146.00 a month.*when it saves \$200/],
  ['saving.percent', { saving: { percent: 60 } }, bigPod, /replace it would save 50%.*when it saves 60%/, ONLY_SMALL],
  ['cooldown', { cooldown: '2h' }, cluster(), 60, { history: { moved: { [WEB]: { at: NOW - HOUR } } } }],
  ['wait.empty', { wait: { empty: '5m', underutilized: '1h' } }, cluster([], SINCE_MIDNIGHT), 5],
  ['wait.underutilized', { wait: { empty: '5m', underutilized: '1h' } }, cluster(undefined, SINCE_MIDNIGHT), 60],
  ['spare.cpu', { spare: { cpu: 4 } }, cluster(), /pool default in zone-a.*when more is free/],
  ['spare.memory', { spare: { memory: '1Gi' } }, cluster(undefined, { zone: 'zone-b' }), /in zone-b/],
  [
    'keep.spread',
    { keep: { spread: true } },
    cluster(workload('web', ['a', 'b'], { spec: softlySpread('web') }), { zone: 'zone-b' }),
    /spread over/,
  ],
  [
    'keep.affinity',
    { keep: { affinity: true } },
    cluster(workload('web', ['a'], { spec: prefersGold }), { labels: { tier: 'gold' } }),
    /node affinity/,
  ],
  [SKIP, {}, cluster(asks({ [SKIP]: 'drifted, Underutilized' })), /when that is changed/],
  [SKIP, { teams: { maxDelay: '169h' } }, cluster(asks({ [SKIP]: 'underutilized' })), 60],
  [SKIP, {}, cluster(asks({ [SKIP]: 'consolidation' })), /cannot be read, "consolidation"/],
  [WINDOW, {}, cluster(asks({ [WINDOW]: '09:30-10:00 Asia/Tokyo' })), 30],
  [WINDOW, {}, cluster(asks({ [WINDOW]: 'nightly' })), /cannot be read/],
  [
    WINDOW,
    {},
    cluster([asks({ [WINDOW]: '01:00-03:00' }), workload('db', ['a'], { annotations: { [WINDOW]: '02:00-04:00' } })]),
    120,
  ],
  [
    WINDOW,
    { teams: { maxDelay: '24h' } },
    cluster([asks({ [WINDOW]: 'sun' }), workload('db', ['a'], { annotations: { [WINDOW]: '03:00-04:00' } })]),
    180,
  ],
  [
    WINDOW,
    { teams: { maxDelay: '24h' } },
    cluster([asks({ [WINDOW]: '01:00-02:00' }), workload('db', ['a'], { annotations: { [WINDOW]: '04:00-05:00' } })]),
    240,
  ],
  ['jobs.nodes', { jobs: { nodes: 1 } }, cluster(workload('batch', ['a'], { kind: 'Job' })), /when its Jobs end/],
  ['jobs.deadline', { jobs: { nodes: 1 } }, cluster(workload('batch', ['a'], { kind: 'Job' }), CLOSED), 360],
  [
    'jobs.deadline',
    { jobs: { nodes: 1 } },
    cluster(asks({ [DO_NOT_DISRUPT]: 'true' }, { kind: 'Job' }), CLOSED),
    /when its Jobs end/,
  ],
  ['holdStill.rollouts', {}, cluster(rollingOut('shop', ['a'], ['b'])), 30],
  [
    'holdStill.notReadyNodes',
    { holdStill: { notReadyNodes: 0 } },
    [cluster(), machine('c', { ready: false }), anchor('c')],
    /1 nodes are NotReady/,
  ],
  [
    'holdStill.pendingPods',
    { holdStill: { pendingPods: 0 } },
    [cluster(), pod('stuck', { spec: { nodeSelector: { [ZONE]: 'x' } } })],
    /when at most 0 are/,
  ],
  ['stages', STAGES, cluster(undefined, { drifted: true }), /dev goes first/, { cluster: 'prod' }],
  ['stages', STAGES, cluster(undefined, { drifted: true, ...expiringIn(200) }), 50, { cluster: 'prod' }],
];

for (const row of HOLDS) testHold(...row);

function testHold(control, file, objects, lifts, known) {
  test(`${control} holds a node, and lifts: ${lifts}`, async () => {
    const { explain, plan } = governed(objects, file, known);
    const [[verdict], { kept }] = [await explain('a'), await plan()];
    for (const blocker of [verdict, kept.find(({ node }) => node === 'a')]) {
      assert.deepEqual([blocker?.control, blocker.price > 0], [control, true], blocker?.message);
      assert.ok(blocker.message.includes(`${control} lifts `), blocker.message);
      if (typeof lifts === 'number') assert.equal(blocker.until, inMinutes(lifts));
      else assert.match(blocker.message, lifts);
    }
    if (typeof lifts !== 'number') return;
    const at = async (ms) =>
      (await governed(objects, file, { ...known, now: NOW + lifts * MINUTE + ms }).explain('a'))[0];
    assert.deepEqual([(await at(-1000)).removable, (await at(0)).removable], [false, true]);
  });
}

const statefulSet = (spec) => {
  const [set, ...pods] = workload('db', ['a'], { kind: 'StatefulSet' });
  return [{ ...set, spec: { ...set.spec, ...spec }, status: { currentRevision: '1', updateRevision: '2' } }, pods];
};

const FREE = [
  ['a window for another reason', { windows: [{ deny: 'thu', reasons: ['drifted'] }] }, cluster()],
  ['an override for another pool', { overrides: [{ pools: ['gpu*'], cooldown: '1h', spare: { cpu: 64 } }] }, cluster()],
  ['an opt-out of another reason', {}, cluster(asks({ [SKIP]: 'drifted' }))],
  [
    'annotations that the platform has switched off',
    { teams: { maxDelay: '0s' } },
    cluster(asks({ [SKIP]: 'underutilized', [WINDOW]: 'sun' })),
  ],
  [
    'a window that opens later than the platform allows',
    { teams: { maxDelay: '24h' } },
    cluster(asks({ [WINDOW]: 'sun' })),
  ],
  ['spare room, when the node has drifted', { spare: { cpu: 64 } }, cluster(undefined, { drifted: true })],
  ['a Deployment whose rollout has ended', {}, cluster(rollingOut('shop', [], ['a']))],
  ['a StatefulSet that is updated on deletion', {}, cluster(statefulSet({}))],
  [
    'a StatefulSet that is updated in part',
    {},
    cluster(statefulSet({ updateStrategy: { rollingUpdate: { partition: 1 } } })),
  ],
  [
    'the Pending successor of an evicted pod',
    { holdStill: { pendingPods: 0 } },
    cluster(workload('web', ['a', null])),
    { history: { moved: { [WEB]: { at: NOW } } } },
  ],
  [
    'anything of a workload, shortly before expiry',
    { jobs: { nodes: 1 } },
    cluster([rollingOut('shop', ['a'], ['b']), asks({ [SKIP]: 'expired' }, { kind: 'Job' })], expiringIn(140)),
  ],
];

for (const row of FREE) testFree(...row);

function testFree(what, file, objects, known) {
  test(`a node is not held by ${what}`, async () => {
    const [verdict] = await governed(objects, file, known).explain('a');
    assert.ok(verdict.removable, verdict.message);
  });
}

test('a rollout that holds up a command under way is named too', async () => {
  const [verdict] = await governed(cluster(rollingOut('shop', ['a'], ['b']), inCommand('draining')), {}).explain('a');
  assert.equal(verdict.control, 'holdStill.rollouts');
});

test('a StatefulSet that rolls holds its nodes', async () => {
  const [verdict] = await governed(cluster(statefulSet({ updateStrategy: { type: 'RollingUpdate' } })), {}).explain(
    'a',
  );
  assert.match(verdict.message, /StatefulSet default\/db is rolling out/);
});

test('a team holds an expiring node only until half of the lead is gone', async () => {
  const [verdict] = await governed(cluster(asks({ [SKIP]: 'expired,underutilized' }), expiringIn(200)), {}).explain(
    'a',
  );
  assert.equal(verdict.until, inMinutes(50));
});

test('a hold that outlasts a claim says when Karpenter deletes it', async () => {
  const under = async (allow) =>
    (await governed(cluster(undefined, expiringIn(200)), { windows: [{ allow }] }).explain('a'))[0].message;
  assert.match(await under('sat'), /lifts at 2026-01-10T00:00:00Z, but Karpenter deletes it at 2026-01-08T03:20:00Z/);
  assert.match(await under('01:00-02:00'), /lifts at 2026-01-08T01:00:00Z$/);
});

test('a plan stays within the rates, and takes one canary', async () => {
  const names = ['a', 'b', 'c', 'd'];
  const removed = async (...question) =>
    (await governed(...question).plan()).waves.flat().flatMap(({ remove }) => remove).length;
  assert.equal(await removed([pool(), names.map((name) => machine(name))], { rates: { nodesPerHour: 3 } }), 3);
  const drifted = [pool(), names.map((name) => machine(name, { drifted: true })), workload('web', names, { cpu: 3 })];
  assert.equal(await removed(drifted, { rates: { evictionsPerHour: 2 } }), 2);
  assert.equal(await removed(drifted, STAGES, { cluster: 'dev' }), 1);
  assert.equal(await removed(drifted, STAGES, { cluster: 'unlisted' }), 0);
});

test('a plan says when each window next opens or closes', async () => {
  const file = {
    windows: [
      { allow: '22:00-06:00', reasons: ['drifted', 'empty'] },
      { allow: 'sat', reasons: ['underutilized'] },
    ],
  };
  assert.deepEqual((await governed(cluster(), file).plan()).windows, [
    { pool: 'default', reasons: ['drifted', 'empty'], open: true, changesAt: inMinutes(360) },
    { pool: 'default', reasons: ['underutilized'], open: false, changesAt: inMinutes(2 * 24 * 60) },
  ]);
});

test('a deprovisioner can be off for all but one pool', async () => {
  const file = {
    deprovisioners: { emptiness: false },
    overrides: [{ pools: ['ci'], deprovisioners: { emptiness: true } }],
  };
  assert.equal(policyFor(file).deprovisioners.emptiness, true);
  const verdicts = await governed([pool(), pool('ci'), machine('a'), machine('b', { pool: 'ci' })], file).explain(
    'a',
    'b',
  );
  assert.deepEqual(
    verdicts.map(({ code }) => code),
    ['policy', 'empty'],
  );
});

test.run();
