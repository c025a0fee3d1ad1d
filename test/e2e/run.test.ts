// The built `ebb` on a real control plane.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { DRAIN_TAINT, ZONE } from '../../protocol/names.ts';
import { useLab } from '../support/lab.ts';
import { deployment, machine, pdb, pool, workload } from '../support/objects.ts';
import {
  allRunning,
  isAdopted,
  isClean,
  isReplacement,
  isUnavailable,
  launches,
  mostAtOnce,
  nodeNames,
  phaseOf,
  taintsOf,
} from './support.ts';

const lab = useLab(test);
const run = (...flags) => lab.ebb.start('run', '--catalog', lab.catalogFile, '--workers', '1', ...flags);
const never = { disruption: { consolidateAfter: 'Never' } };
const podEvicted = () => lab.event('EVICTED', 'Pod');

test('an underused node is drained onto another, and a PDB holds a third until it allows', async () => {
  await lab.load(
    pool(),
    [machine('a'), machine('b'), machine('held', { drifted: true })],
    [workload('web', ['a', 'b'], { cpu: 1.2 }), workload('db', ['held'], { cpu: 3.5 }), pdb('db')],
  );
  run();
  await lab.until(() => lab.nodes.size === 2 && allRunning(lab, 3));
  await lab.stays(() => lab.nodes.get('held') && !lab.event('EVICTED', 'Pod', 'db-0'), 1000);
  const budget = { apiVersion: 'policy/v1', plural: 'poddisruptionbudgets', namespace: 'default', name: 'db' };
  await lab.kube.patch(budget, { spec: { maxUnavailable: 1 } });
  await lab.until(() => !lab.nodes.get('held') && allRunning(lab, 3) && isClean(lab));
  assert.ok(launches(lab).every(isReplacement));
});

test('a dry run says each decision once, and writes nothing, before any pool is adopted', async () => {
  await lab.load(
    pool('default', { adopted: false }),
    machine('empty'),
    machine('old', { drifted: true }),
    workload('web', ['old'], { cpu: 3 }),
    machine('spare'),
  );
  const ebb = run('--dry-run');
  await ebb.printed(/would remove old/);
  await lab.stays(() => lab.nodes.size === 3, 2000);
  const { stderr } = await ebb.stop();
  assert.equal(stderr.match(/would remove old/g).length, 1);
  assert.deepEqual([launches(lab), podEvicted(), lab.event('MODIFIED', 'Node')], [[], undefined, undefined]);
  for (const [apiVersion, plural] of [
    ['coordination.k8s.io/v1', 'leases'],
    ['v1', 'configmaps'],
  ]) {
    await assert.rejects(lab.kube.get({ apiVersion, plural, namespace: 'kube-system', name: 'kube-ebb' }), {
      status: 404,
    });
  }
});

test('after kill -9 in mid-drain, a successor finishes and leaves nothing behind', async () => {
  lab.set({ podStartMs: Infinity });
  await lab.load(pool(), machine('old', { drifted: true }), workload('web', ['old', 'old', 'old'], { cpu: 1 }));
  const first = run();
  await lab.until(podEvicted);
  await first.crash();
  assert.equal(phaseOf(lab.nodes.get('old')), 'draining');
  lab.set({ podStartMs: 200 });
  run();
  await lab.until(() => !lab.nodes.get('old') && allRunning(lab, 3) && isClean(lab));
  assert.ok(launches(lab).every(isReplacement), 'no pod was left for Karpenter to find a node for');
  assert.equal(mostAtOnce(lab, 'Pod', isUnavailable), 1);
});

test('adopt and release give a pool back as it was, also beside a fleet and after a crash', async () => {
  const theirs = { key: 'example.com/mine', effect: 'PreferNoSchedule' };
  lab.set({ bootMs: Infinity });
  await lab.load(pool('default', { adopted: false, budgets: [{ nodes: '50%' }] }), [
    machine('old', { drifted: true, cordoned: true, taints: [theirs] }),
    workload('web', ['old'], { cpu: 3 }),
  ]);
  const budgets = () => lab.pools.get('default').spec.disruption.budgets;
  const waiting = () => phaseOf(lab.nodes.get('old')) === 'waiting' && lab.claims.size === 2;
  const release = async () => {
    assert.match((await lab.ebb.run('release', 'default')).stdout, /Released NodePool default/);
    await lab.until(() => isClean(lab) && lab.claims.size === 1 && budgets().length === 1);
    assert.deepEqual([budgets(), isAdopted(lab.pools.get('default'))], [[{ nodes: '50%' }], false]);
    assert.ok(lab.nodes.get('old').spec.unschedulable && taintsOf(lab.nodes.get('old')).includes(theirs.key));
  };

  const missing = await lab.ebb.run('adopt', 'defualt');
  assert.deepEqual(
    [missing.status, missing.stderr],
    [2, 'ebb: There is no NodePool "defualt". Choose from default.\n'],
  );
  await Promise.all([lab.ebb.run('adopt', 'default'), lab.ebb.run('adopt', 'default')]);
  await lab.until(() => isAdopted(lab.pools.get('default')));
  assert.deepEqual(budgets(), [{ nodes: '50%' }, { nodes: '0' }]);

  const crashing = run();
  await lab.until(waiting);
  await crashing.crash();
  await release();

  await lab.kube.delete({
    apiVersion: 'coordination.k8s.io/v1',
    plural: 'leases',
    namespace: 'kube-system',
    name: 'kube-ebb',
  });
  await lab.ebb.run('adopt', 'default');
  run();
  await lab.until(waiting);
  await release();
  assert.equal(podEvicted(), undefined);
});

test('a graceful stop gives back a node that is half drained', async () => {
  lab.set({ podStartMs: Infinity });
  await lab.load(
    pool('default', never),
    machine('old', { drifted: true }),
    machine('spare'),
    workload('web', ['old', 'old']),
  );
  const ebb = run();
  await lab.until(podEvicted);
  assert.ok(taintsOf(lab.nodes.get('old')).includes(DRAIN_TAINT));
  assert.equal((await ebb.stop()).status, 0);
  await lab.until(() => isClean(lab));
  assert.deepEqual(nodeNames(lab), ['old', 'spare']);
});

test("a real Deployment's rollout and a running Job each hold their node, and the Job's is closed meanwhile", async () => {
  const inZone = (zone) => ({ spec: { nodeSelector: { [ZONE]: zone } } });
  await lab.load(
    pool('default', never),
    [machine('old', { drifted: true }), deployment('shop', inZone('zone-a'))],
    [
      machine('busy', { drifted: true, zone: 'zone-b' }),
      workload('batch', ['busy'], { kind: 'Job', ...inZone('zone-b') }),
    ],
  );
  await lab.until(() => allRunning(lab, 2));
  lab.set({ podStartMs: Infinity });
  const named = (apiVersion, plural, name) => ({ apiVersion, plural, namespace: 'default', name });
  await lab.kube.patch(named('apps/v1', 'deployments', 'shop'), {
    spec: { template: { metadata: { labels: { v: '2' } } } },
  });
  await lab.until(() => lab.pods.size === 3);

  run('--config', lab.scope.write('ebb.yaml', 'version: 1\njobs: { nodes: 1 }'));
  await lab.until(() => lab.nodes.get('busy').spec.taints?.some(({ effect }) => effect === 'NoSchedule'));
  await lab.stays(() => !podEvicted() && taintsOf(lab.nodes.get('old')).length === 0, 2000);
  assert.match((await lab.ebb.run('explain', 'old')).stdout, /Deployment default\/shop is rolling out/);
  lab.set({ podStartMs: 100 });
  await lab.kube.patch(named('batch/v1', 'jobs', 'batch'), { spec: { suspend: true } });
  await lab.until(() => !lab.nodes.get('old') && !lab.nodes.get('busy') && isClean(lab));
});

test.run();
