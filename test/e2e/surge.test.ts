// Guarantee 4 for lone replicas, with the real Deployment and ReplicaSet controllers.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { ApiError } from '../../actors/kubernetes/client.ts';
import { SURGE, SURGING } from '../../protocol/names.ts';
import { holds, useLab } from '../support/lab.ts';
import { deployment, machine, pool } from '../support/objects.ts';
import { useFleet } from './fleet.ts';
import { allRunning, isClean } from './support.ts';

const lab = useLab(test, { chart: { 'rbac.surgeNamespaces': ['default', 'shop'] } });
const startFleet = useFleet(test, lab);
const asks = { annotations: { [SURGE]: 'true' } };
const isSurging = ({ metadata }) => SURGING in metadata.labels;

/** Resolves once they all run on the drifted node `old`. */
async function runOnOld(...deployments) {
  await lab.load(pool(), machine('old', { drifted: true }), deployments);
  await lab.until(() => allRunning(lab, deployments.length));
  lab.set({ podStartMs: 1000, bootMs: 0 });
}

/** The fewest pods of an app that served at once, since the first did. */
function fewestReady(app) {
  const [ready, counts] = [new Set(), []];
  for (const { type, object } of lab.events) {
    if (object.kind !== 'Pod' || object.metadata.labels.app !== app) continue;
    const serves = type !== 'DELETED' && holds(object, 'Ready') && !object.metadata.deletionTimestamp;
    ready[serves ? 'add' : 'delete'](object.metadata.uid);
    if (serves || counts.length > 0) counts.push(ready.size);
  }
  return Math.min(...counts);
}

test('a lone replica that opted in is moved with no moment of zero Ready pods, and its Deployment is not touched', async () => {
  const apps = [
    deployment('annotated', asks),
    deployment('listed', { namespace: 'shop' }),
    deployment('silent'),
    deployment('recreated', { ...asks, strategy: { type: 'Recreate' } }),
  ];
  await runOnOld(...apps);
  await startFleet({ config: { surgeNamespaces: ['shop'] } });
  await lab.until(() => !lab.nodes.get('old') && allRunning(lab, 4) && lab.pods.size === 4 && isClean(lab));
  assert.deepEqual(
    apps.map(({ metadata }) => fewestReady(metadata.name)),
    [1, 1, 0, 0],
  );
  for (const app of apps) assert.equal((await lab.api.get(app)).metadata.generation, 1);
});

test('a crash in mid-surge leaves nothing over: release puts the pod back, and a successor finishes', async () => {
  await runOnOld(deployment('web', asks));
  const [{ metadata: before }] = lab.pods.all();
  const midSurge = () => lab.pods.size === 2 && lab.pods.all().some(isSurging);
  lab.set({ podStartMs: Infinity });
  const fleet = await startFleet();
  await lab.until(midSurge);
  fleet.kill();
  await lab.ebb.run('release', 'default');
  await lab.until(() => lab.pods.size === 1 && isClean(lab));
  const [{ metadata: after }] = lab.pods.all();
  assert.deepEqual(
    [after.uid, after.labels, after.ownerReferences],
    [before.uid, before.labels, before.ownerReferences],
  );

  await lab.ebb.run('adopt', 'default');
  const kill = fleet.startExecutor();
  await lab.until(midSurge);
  kill();
  fleet.startExecutor();
  lab.set({ podStartMs: 0 });
  await lab.until(() => !lab.nodes.get('old') && lab.pods.size === 1 && isClean(lab));
  assert.equal(fewestReady('web'), 1);
});

test('without the permission to surge, the pod stays and the outcome says what is needed', async () => {
  await runOnOld(deployment('web', asks));
  const fleet = await startFleet({
    before(verb, { plural }) {
      if (verb === 'patch' && plural === 'pods') throw new ApiError(403, 'Forbidden');
    },
  });
  const { outcome, message } = await lab.until(() => fleet.progress.find((progress) => progress.outcome));
  assert.deepEqual([outcome, lab.event('EVICTED', 'Pod')], ['kept', undefined]);
  assert.match(message, /get and patch on pods/);
});

test.run();
