// The rows of drift and expiration, through the running fleet, for one of Karpenter's APIs.
import assert from 'node:assert/strict';
import { KINDS } from '../../deploy/lab/objects.ts';
import { CAPACITY_TYPE, DO_NOT_DISRUPT } from '../../protocol/names.ts';
import { holds } from '../support/lab.ts';
import { expression, instanceType, pdb, workload } from '../support/objects.ts';
import { clockAhead } from './fleet.ts';
import {
  allRunning,
  isClean,
  isDisrupted,
  isReplacement,
  isUnavailable,
  launches,
  mostAtOnce,
  nodeNames,
} from './support.ts';

const HOUR = 3_600_000;

/**
 * `pool(name, { hours, oneAtATime, ...options })` removes no node to save money, and `machine` takes `hours` too. `hash` is
 * the annotation's key, and `patchTemplate(fields)` the patch that sets labels or taints.
 */
export function behaviours(test, lab, startFleet, { pool, machine, hash, patchTemplate, driftedCondition }) {
  const claimKind = () => lab.world.kinds.claim;
  const podEvicted = () => lab.event('EVICTED', 'Pod');
  const initialized = () =>
    lab.event('MODIFIED', claimKind(), (claim) => isReplacement(claim) && holds(claim, 'Initialized'));
  const target = (kind, name) => ({ apiVersion: KINDS[kind].apiVersion, plural: KINDS[kind].plural, name });
  const filled = (name, options) => [machine(name, options), workload(name, [name], { cpu: 3 })];

  test('D2 D3 D4 E1 an empty drifted node goes, but no sound one, nor any in a pool that is not adopted', async () => {
    const withCondition = (name, type, status, options) => {
      const made = machine(name, options);
      made[0].status.conditions.push({ ...made[0].status.conditions[0], type, status });
      return made;
    };
    await lab.load(
      [pool('default'), machine('drifted', { drifted: true }), withCondition('denied', driftedCondition, 'False')],
      withCondition('ageless', 'MachineExpired', 'True'),
      [pool('mortal', { hours: 720 }), machine('young', { pool: 'mortal', hours: 720 })],
      [pool('other', { adopted: false }), machine('theirs', { pool: 'other', drifted: true })],
      workload('agent', ['drifted', 'denied', 'ageless', 'young', 'theirs'], { kind: 'DaemonSet' }),
    );
    const ebb = lab.ebb.start('run', '--catalog', lab.catalogFile, '--workers', '1');
    await lab.until(() => lab.nodes.size === 4 && lab.claims.size === 4);
    lab.assertOrder(lab.event('EVICTED', claimKind(), 'drifted'), lab.event('DELETED', 'Node', 'drifted'));
    await lab.stays(() => lab.nodes.size === 4, 1000);
    assert.deepEqual(nodeNames(lab), ['ageless', 'denied', 'theirs', 'young']);
    assert.deepEqual([lab.event('MODIFIED', 'Node', 'theirs'), launches(lab)], [undefined, []]);

    assert.equal((await ebb.stop()).status, 0);
    const lease = { ...target('Lease', 'kube-ebb'), namespace: 'kube-system' };
    assert.equal((await lab.kube.get(lease)).spec.holderIdentity, undefined);
  });

  test('D1 D5 with drift switched off nothing goes, and with it on 100 empty drifted nodes go in one command', async () => {
    await lab.load(
      pool('default'),
      Array.from({ length: 100 }, (_, index) => machine(`old-${index}`, { drifted: true })),
    );
    const off = await startFleet({ deprovisioners: { drift: false } });
    await lab.until(() => off.reports.length >= 2);
    assert.deepEqual([off.decisions, isClean(lab)], [[], true]);
    await off.stop();
    const on = await startFleet();
    await lab.until(() => lab.nodes.size === 0);
    assert.deepEqual(
      on.decisions.map(({ nodes }) => nodes.length),
      [100],
    );
  });

  test('D6 D8 drifted nodes go in turn, each only once its replacement is initialised', async () => {
    lab.setCatalog([instanceType('huge', { cpu: 32 })]);
    await lab.load(
      pool('default', { oneAtATime: true }),
      ['a', 'b'].map((name) => [
        machine(name, { type: 'huge', cpu: 32, memory: 128, drifted: true }),
        workload(name, [name], { cpu: 30 }),
      ]),
    );
    await startFleet();
    await lab.until(() => !lab.nodes.get('a') && !lab.nodes.get('b') && allRunning(lab, 2) && isClean(lab));
    assert.deepEqual(launches(lab).map(isReplacement), [true, true]);
    lab.assertOrder(initialized(), podEvicted());
    assert.equal(mostAtOnce(lab, 'Node', isDisrupted), 1);
  });

  test('D7 a drifted node is split over three small ones when its own type is sold out', async () => {
    lab.setCatalog([instanceType('large', { cpu: 8, available: false }), instanceType('three', { cpu: 3 })]);
    await lab.load(
      [pool('default'), machine('old', { type: 'large', cpu: 8, drifted: true })],
      workload('web', ['old', 'old', 'old'], { cpu: 2 }),
    );
    await startFleet();
    await lab.until(() => !lab.nodes.get('old') && allRunning(lab, 3) && isClean(lab));
    assert.deepEqual(launches(lab).map(isReplacement), [true, true, true]);
    assert.equal(mostAtOnce(lab, 'Pod', isUnavailable), 1, 'a workload with no PDB is paced');
  });

  test('T2 T3 T4 only a real change to the template drifts a machine, and the decision names the field', async () => {
    const taints = ['a', 'b'].map((key) => ({ key, effect: 'PreferNoSchedule' }));
    const hashNow = () => lab.pools.get('default').metadata.annotations[hash];
    const edit = (patch) => lab.kube.patch(target(lab.world.kinds.pool, 'default'), patch);
    await lab.load(pool('default', { taints }));
    const first = await lab.until(hashNow);
    // The simulated provider launches it, as the pool then is.
    lab.set({ provisionAfterMs: 0, bootMs: 0 });
    await lab.load(workload('web', [null]));
    await lab.until(() => allRunning(lab, 1));
    lab.set({ provisionAfterMs: Infinity });
    const [old] = nodeNames(lab);

    const fleet = await startFleet();
    await edit({ spec: { weight: 7 } });
    await edit(patchTemplate({ requirements: [expression(CAPACITY_TYPE, 'In', 'spot', 'on-demand')] }));
    await edit(patchTemplate({ taints: taints.toReversed() }));
    await lab.until(() => fleet.reports.length >= 2);
    assert.deepEqual([hashNow(), fleet.decisions], [first, []]);

    await edit(patchTemplate({ taints: [], labels: { team: 'shop' } }));
    await lab.until(() => !lab.nodes.get(old) && allRunning(lab, 1) && isClean(lab));
    assert.notEqual(hashNow(), first);
    assert.deepEqual(
      fleet.decisions.map(({ drift }) => drift),
      [[{ node: old, message: 'pool default has changed taints, label team' }]],
    );
    const [{ metadata }] = lab.claims.all();
    assert.deepEqual([metadata.annotations[hash], metadata.labels.team], [hashNow(), 'shop']);
  });

  test('E3 E5 E8 expired nodes go one at a time, the oldest first, each after its replacement', async () => {
    await lab.load(
      pool('default', { hours: 98, oneAtATime: true }),
      ['a', 'b'].map((name) => filled(name, { hours: 98 })),
    );
    await lab.backdate('a', 70 * HOUR);
    await lab.backdate('b', 71 * HOUR);
    // The provider's clock is not ahead, so Karpenter's own deadline takes no node.
    const fleet = await startFleet({ clock: clockAhead(29 * HOUR) });
    await lab.until(() => !lab.nodes.get('b') && !lab.nodes.get('a'));
    lab.assertOrder(initialized(), podEvicted());
    lab.assertOrder(lab.event('DELETED', 'Node', 'b'), lab.event('EVICTED', 'Pod', 'a-0'));
    const { lifetimeMs, overdueMs } = fleet.decisions.flatMap(({ expiry }) => expiry).find(({ node }) => node === 'b');
    assert.deepEqual([lifetimeMs, Math.round(overdueMs / HOUR)], [98 * HOUR, 2]);
  });

  test('E2 E4 E6 E7 E8 overdue nodes go, even with a pod that fits nowhere, but not over a veto', async () => {
    lab.set({ provisionAfterMs: Infinity });
    const overdue = (name, options = {}) => machine(name, { hours: 1, ...options });
    const odd = { odd: 'yes' };
    await lab.load(
      [pool('default', { hours: 1 }), overdue('empty-1'), overdue('empty-2')],
      [overdue('odd', { labels: odd }), workload('odd', ['odd'], { spec: { nodeSelector: odd } })],
      [overdue('guarded'), workload('db', ['guarded']), pdb('db')],
      [overdue('opted'), workload('job', ['opted'], { annotations: { [DO_NOT_DISRUPT]: 'true' } })],
      [pool('other', { hours: 1 }), overdue('vanishing', { pool: 'other' })],
      // Its pod must not come to an empty node.
      workload('cache', ['vanishing'], { spec: { nodeSelector: { nowhere: 'else' } } }),
    );
    // Its machine takes for ever to shut down, so it stays in sight as a node that is being deleted.
    lab.set({ shutdownMs: (claim) => (claim.metadata.name === 'vanishing' ? Infinity : 0) });
    let deletion;
    const warnings = [];
    const fleet = await startFleet({
      clock: clockAhead(2 * HOUR),
      monitor: true,
      onWarning: (...warning) => warnings.push(warning),
      async beforeTask(task) {
        if (task !== 'due' && task !== 'propose') return;
        await (deletion ??= lab.kube.delete(target(claimKind(), 'vanishing')));
        // From then on the API itself refuses a record, however late the snapshot is.
        await lab.until(() => lab.nodes.get('vanishing').metadata.deletionTimestamp);
      },
    });
    await lab.until(() => lab.nodes.size === 3 && isClean(lab));
    assert.deepEqual([nodeNames(lab), warnings], [['guarded', 'opted', 'vanishing'], []]);
    const decision = (name) => fleet.decisions.find(({ nodes }) => nodes.includes(name));
    assert.equal(decision('vanishing'), undefined);
    assert.deepEqual(decision('empty-1').nodes.toSorted(), ['empty-1', 'empty-2']);
    const [unplaced] = decision('odd').unplaced;
    assert.equal(unplaced.pod, 'default/odd-0');
    assert.match(unplaced.message, /odd/);

    // The executor's last report may still name a node that has since gone.
    const isSettled = ({ eligible, blockers }) => eligible.expiration === 3 && blockers.length === 3;
    const status = await lab.until(() => fleet.statuses.findLast(isSettled));
    assert.deepEqual([status.eligible.drift, status.eligible.consolidation], [0, 0]);
    assert.deepEqual(Object.fromEntries(status.blockers.map(({ node, message }) => [node, message])), {
      guarded: 'default/db-0 is covered by PDB default/db, which allows 0',
      opted: `default/job-0 opts out with ${DO_NOT_DISRUPT}`,
      vanishing: 'it is already being deleted',
    });
  });
}
