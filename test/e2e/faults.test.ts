// The guarantees while things go wrong, on a real control plane.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { ApiError } from '../../actors/kubernetes/client.ts';
import { CAPACITY_TYPE, DO_NOT_DISRUPT, DRAIN_TAINT, NODE_POOL, RECORD, ZONE } from '../../protocol/names.ts';
import { holds, useLab } from '../support/lab.ts';
import { expression, instanceType, machine, pdb, pod, pool, volume, workload } from '../support/objects.ts';
import { clockAhead, fastClock, useFleet } from './fleet.ts';
import {
  allRunning,
  claimNamed,
  isClean,
  isDisrupted,
  isReplacement,
  isTouched,
  launches,
  memoryOf,
  mostAtOnce,
  named,
  phaseOf,
  POOL,
  taintsOf,
} from './support.ts';

const HOUR = 3_600_000;
const lab = useLab(test);
const startFleet = useFleet(test, lab);
const never = { disruption: { consolidateAfter: 'Never' } };
const oneAtATime = { budgets: [{ nodes: '1' }] };
const podEvicted = () => lab.event('EVICTED', 'Pod');
const addsDrainTaint = (verb, body) => verb === 'patch' && body.spec?.taints?.some(({ key }) => key === DRAIN_TAINT);
const needsReplacing = (name, options = {}) => [
  machine(name, { drifted: true, ...options }),
  workload(name, [name], { cpu: 3, spec: { nodeSelector: { [NODE_POOL]: options.pool ?? 'default' } } }),
];

test('H7 a do-not-disrupt pod that binds just before the taint keeps its node, unseen and while the API throttles', async () => {
  await lab.load(pool(), machine('empty'));
  let throttledUntil;
  const fleet = await startFleet({
    lagMs: (plural) => (plural === 'pods' ? HOUR : 0),
    async before(verb, _target, body) {
      if (Date.now() < throttledUntil) throw new ApiError(429, 'Too many requests');
      if (throttledUntil || !addsDrainTaint(verb, body)) return;
      await lab.api.create(
        pod('late', { node: 'empty', annotations: { [DO_NOT_DISRUPT]: 'true' }, metadata: { uid: undefined } }),
      );
      throttledUntil = Date.now() + 2000;
    },
  });
  const kept = await lab.until(() => fleet.progress.find(({ outcome }) => outcome));
  assert.deepEqual([kept.outcome, kept.message], ['kept', `default/late opts out with ${DO_NOT_DISRUPT}`]);
  await lab.until(() => isClean(lab));
  assert.deepEqual([lab.event('EVICTED', 'NodeClaim'), podEvicted()], [undefined, undefined]);
});

test('with lagging watches and a budget of one, never two at once, also across a crash', async () => {
  lab.set({ shutdownMs: 500 });
  await lab.load(pool('default', oneAtATime), machine('a'), machine('b'), machine('c'));
  const fleet = await startFleet({ lagMs: () => 1500 });
  await lab.until(() => lab.nodes.all().some(isDisrupted));
  fleet.kill();
  fleet.startExecutor();
  await lab.until(() => lab.nodes.size === 1 && lab.nodes.all().some(isDisrupted));
  assert.equal(mostAtOnce(lab, 'Node', isDisrupted), 1);
});

test('a replacement that never turns Ready is removed, nothing is drained, and the pool backs off with a reason', async () => {
  lab.set({ neverReady: true, bootMs: 0 });
  await lab.load(pool(), needsReplacing('old'));
  await startFleet();
  await lab.until(() => lab.nodes.size === 2);
  const record = JSON.parse(lab.nodes.get('old').metadata.annotations[RECORD]);
  const aged = JSON.stringify({ ...record, since: record.since - 10 * 60_000 });
  await lab.kube.patch(named('old'), { metadata: { annotations: { [RECORD]: aged } } });
  await lab.until(() => lab.claims.size === 1 && isClean(lab));
  assert.match((await lab.until(() => memoryOf(lab))).failedPools.default.message, /never became ready/);
  assert.deepEqual([launches(lab).length, podEvicted()], [1, undefined]);
});

test('H1 when the cheap spot type cannot launch, nothing is drained or bought dearer, and the offering backs off', async () => {
  const zones = ['zone-a'];
  lab.setCatalog([
    instanceType('medium', { zones }),
    instanceType('cheap', { zones, price: 0.05, capacityType: 'spot' }),
  ]);
  lab.set({ soldOut: (labels) => labels[CAPACITY_TYPE] === 'spot' });
  const requirements = [expression(CAPACITY_TYPE, 'In', 'spot', 'on-demand')];
  await lab.load(pool('default', { requirements }), machine('old'), workload('web', ['old'], { cpu: 3 }));
  await startFleet({ clock: clockAhead(HOUR) });
  const { soldOut } = await lab.until(() => memoryOf(lab));
  assert.deepEqual(Object.keys(soldOut), ['cheap@zone-a/spot']);
  await lab.until(() => lab.claims.size === 1 && isClean(lab));
  await lab.stays(() => launches(lab).length === 1 && !podEvicted(), 1000);
});

test('StatefulSet pods under maxUnavailable 1 go in turn, and the node outlives them', async () => {
  lab.set({ podStopMs: 1000 });
  await lab.load(
    [pool('default', never), machine('old', { drifted: true }), machine('spare')],
    [workload('db', ['old', 'old'], { kind: 'StatefulSet' }), pdb('db', { allowed: 1, pods: 2 })],
  );
  const fleet = await startFleet();
  await lab.until(() => !lab.nodes.get('old') && allRunning(lab, 2));
  assert.equal(
    mostAtOnce(lab, 'Pod', ({ metadata }) => metadata.deletionTimestamp),
    1,
  );
  for (const name of ['db-0', 'db-1'])
    lab.assertOrder(lab.event('DELETED', 'Pod', name), lab.event('EVICTED', 'NodeClaim', 'old'));
  await lab.until(() => fleet.reports.at(-1).forecast.hits === 2 && fleet.progress.at(-1).outcome);
  assert.deepEqual(
    fleet.progress.map(({ phase, outcome }) => phase ?? outcome),
    ['waiting', 'draining', 'deleting', 'removed'],
  );
});

test("two pods that require each other's zone follow the volume of one of them", async () => {
  const near = (app) => ({
    affinity: {
      podAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: ZONE, labelSelector: { matchLabels: { app } } },
        ],
      },
    },
  });
  await lab.load(
    [pool('default', never), machine('old', { drifted: true, zone: 'zone-b' }), machine('elsewhere')],
    [volume('data', { zone: 'zone-b' }), workload('db', ['old'], { claims: ['data'], spec: near('web') })],
    workload('web', ['old'], { spec: near('db') }),
  );
  await startFleet();
  await lab.until(() => !lab.nodes.get('old') && allRunning(lab, 2));
  assert.deepEqual(
    lab.pods.all().map(({ spec }) => lab.nodes.get(spec.nodeName).metadata.labels[ZONE]),
    ['zone-b', 'zone-b'],
  );
});

test('H11 an empty node that is NotReady and holds the only place goes first', async () => {
  await lab.load(pool('default', oneAtATime), machine('a'), machine('broken', { ready: false }));
  await startFleet();
  await lab.until(() => lab.nodes.size === 0);
  lab.assertOrder(
    lab.event('DELETED', 'Node', 'broken'),
    lab.event('MODIFIED', 'Node', (node) => node.metadata.name === 'a' && isDisrupted(node)),
  );
});

test('H11 ebb stands down when the fence, the pool, the candidate or the replacement goes in mid-command', async () => {
  const names = ['unfenced', 'dropped', 'deleted', 'robbed'];
  const theirs = { key: 'example.com/mine', effect: 'PreferNoSchedule' };
  lab.set({ bootMs: Infinity, provisionAfterMs: Infinity });
  await lab.load(
    names.map((name) => [pool(name), needsReplacing(name, { pool: name, cordoned: true, taints: [theirs] })]),
  );
  const fleet = await startFleet();
  const replacementIn = (name) =>
    lab.claims
      .all()
      .find((claim) => isReplacement(claim) && claim.metadata.labels[NODE_POOL] === name && holds(claim, 'Launched'));
  await lab.until(() => names.every(replacementIn));
  await Promise.all([
    lab.kube.patch({ ...POOL, name: 'unfenced' }, { spec: { disruption: { budgets: [{ nodes: '10%' }] } } }),
    lab.kube.delete({ ...POOL, name: 'dropped' }),
    lab.kube.delete(claimNamed('deleted')),
    lab.kube.delete(claimNamed(replacementIn('robbed').metadata.name)),
  ]);
  await lab.until(() => isClean(lab) && fleet.progress.filter(({ outcome }) => outcome).length >= 4);
  for (const name of ['unfenced', 'dropped', 'robbed']) {
    const node = lab.nodes.get(name);
    assert.ok(node.spec.unschedulable && taintsOf(node).includes(theirs.key), `${name} keeps its cordon and taint`);
    assert.equal(lab.event('EVICTED', 'Pod', `${name}-0`), undefined);
  }
});

test('without NATS the executor undoes what is under way', async () => {
  lab.set({ bootMs: Infinity });
  await lab.load(pool(), needsReplacing('old'));
  const fleet = await startFleet({ clock: fastClock(4) });
  await lab.until(() => phaseOf(lab.nodes.get('old')) === 'waiting' && lab.claims.size === 2);
  await fleet.cutOffNats();
  await lab.until(() => lab.claims.size === 1 && isClean(lab));
});

test('a second executor writes nothing while the first holds the Lease', async () => {
  const lease = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases', namespace: 'kube-system' };
  await lab.load(pool(), machine('empty'));
  await lab.kube.create(lease, {
    metadata: { name: 'kube-ebb' },
    spec: { holderIdentity: 'another', leaseDurationSeconds: 600 },
  });
  const verbs = new Set();
  const fleet = await startFleet({ before: (verb) => verbs.add(verb) });
  await lab.until(() => fleet.reports.length >= 2);
  assert.deepEqual([[...verbs], isTouched(lab.nodes.get('empty'))], [['get'], false]);
  await lab.kube.patch({ ...lease, name: 'kube-ebb' }, { spec: { holderIdentity: null } });
  await lab.until(() => lab.nodes.size === 0);
});

test('H8 expiring nodes go ahead of their deadline, the oldest first, each after its replacement', async () => {
  const expiring = (name, expireAfter) => needsReplacing(name, { drifted: false, expireAfter });
  await lab.load(pool('default', { ...never, ...oneAtATime }), expiring('a', '102h'), expiring('b', '101h'));
  const fleet = await startFleet({ clock: clockAhead(100 * HOUR) });
  await lab.until(() => !lab.nodes.get('a') && !lab.nodes.get('b') && allRunning(lab, 2));
  lab.assertOrder(
    lab.event('MODIFIED', 'NodeClaim', (claim) => isReplacement(claim) && holds(claim, 'Initialized')),
    podEvicted(),
  );
  lab.assertOrder(lab.event('DELETED', 'Node', 'b'), lab.event('EVICTED', 'Pod', 'a-0'));
  const { lifetimeMs, overdueMs } = fleet.decisions.flatMap(({ expiry }) => expiry).find(({ node }) => node === 'b');
  assert.deepEqual([lifetimeMs, Math.round(overdueMs / HOUR)], [101 * HOUR, -1]);
});

test.run();
