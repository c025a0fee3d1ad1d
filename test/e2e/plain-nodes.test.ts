// Groups of plain nodes. The tests play the autoscaler.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { SAFE_TO_EVICT, SCALE_DOWN_DISABLED } from '../../protocol/kubernetes/annotations.ts';
import { useLab } from '../support/lab.ts';
import { node, workload } from '../support/objects.ts';
import { clockAhead, useFleet } from './fleet.ts';
import { allRunning, isClean, isTouched, memoryOf, named, phaseOf, taintsOf } from './support.ts';

const HOUR = 3_600_000;
const PREFIX = 'status-taint.cluster-autoscaler.kubernetes.io';
const lab = useLab(test, { provider: 'none' });
const startFleet = useFleet(test, lab);
const worker = (name, options = {}) => node(name, { labels: { role: 'worker' }, ...options });
const group = (settings = {}) => ({ name: 'workers', selector: { matchLabels: { role: 'worker' } }, ...settings });
const scratch = { spec: { volumes: [{ name: 'scratch', emptyDir: {} }] } };
const outcomes = (fleet) => fleet.progress.flatMap(({ node, outcome }) => (outcome ? [[node, outcome]] : []));
const isLeft = (name) => phaseOf(lab.nodes.get(name)) === 'deleting';

test('a node of a group is drained and left to its autoscaler, whose opt-outs and care for local storage hold', async () => {
  await lab.load(
    [worker('a'), workload('web', ['a'], { ...scratch, annotations: { [SAFE_TO_EVICT]: 'true' } })],
    [worker('stateful'), workload('cache', ['stateful'], scratch)],
    [worker('opted', { annotations: { [SCALE_DOWN_DISABLED]: 'true' } }), node('outside')],
  );
  const config = { groups: [group({ budgets: [{ nodes: '100%' }] })] };
  const fleet = await startFleet({ clock: clockAhead(HOUR), config });
  await lab.until(() => isLeft('a') && allRunning(lab, 2));
  assert.deepEqual(taintsOf(lab.nodes.get('a')), [`${PREFIX}/kube-ebb-leaving`, `${PREFIX}/kube-ebb-draining`]);

  const taints = [...lab.nodes.get('a').spec.taints, { key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }];
  await lab.kube.patch(named('a'), { spec: { taints } });
  await lab.stays(() => isLeft('a'), 1000);
  await lab.kube.delete(named('a'));
  await lab.until(() => outcomes(fleet).length > 0);
  assert.deepEqual(outcomes(fleet), [['a', 'removed']]);
  assert.equal(
    lab.event('MODIFIED', 'Node', (other) => other.metadata.name !== 'a' && isTouched(other)),
    undefined,
  );
});

test('a node that its autoscaler leaves standing is given back, cordon and all, and its group backs off', async () => {
  await lab.load(worker('a', { cordoned: true }), worker('b', { cordoned: true }));
  const fleet = await startFleet({ clock: clockAhead(HOUR), config: { groups: [group({ giveBackAfter: '1s' })] } });
  const { until, message } = (await lab.until(() => memoryOf(lab))).failedPools['group/workers'];
  assert.match(message, /its autoscaler did not remove it/);
  assert.equal(Math.round((until - Date.now()) / HOUR), 7);
  await lab.until(() => isClean(lab));
  await lab.stays(() => isClean(lab) && lab.nodes.all().every(({ spec }) => spec.unschedulable), 1000);
  assert.deepEqual(outcomes(fleet), [['a', 'kept']]);
});

test('after a crash, release takes all of ebb off a group and nothing else', async () => {
  const theirs = { key: 'example.com/mine', effect: 'PreferNoSchedule' };
  const config = { version: 1, groups: [group()] };
  await lab.load(worker('a', { cordoned: true, taints: [theirs] }));
  const fleet = await startFleet({ clock: clockAhead(HOUR), config });
  await lab.until(() => isLeft('a'));
  fleet.kill();
  assert.equal((await lab.ebb.run('release', 'group/workers')).status, 2);
  const file = lab.scope.write('ebb.yaml', JSON.stringify(config));
  assert.match((await lab.ebb.run('release', 'group/workers', '--config', file)).stdout, /off node a\./);
  await lab.until(() => isClean(lab));
  assert.ok(lab.nodes.get('a').spec.unschedulable && taintsOf(lab.nodes.get('a')).includes(theirs.key));
});

test.run();
