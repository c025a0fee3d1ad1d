import assert from 'node:assert/strict';
import { test } from 'uvu';
import { provisionerHash } from '../../protocol/karpenter/hash.ts';
import { HASHED, PROVISIONER_HASH } from '../../protocol/names.ts';
import { useLab } from '../support/lab.ts';
import { object, workload } from '../support/objects.ts';
import { machine, provisioner } from '../support/v1alpha5.ts';
import { behaviours } from './behaviours.ts';
import { useFleet } from './fleet.ts';
import { isAdopted } from './support.ts';

const lab = useLab(test, { karpenterApi: 'v1alpha5' });
const startFleet = useFleet(test, lab);
const stored = () => lab.pools.get('default');
const edit = (patch) => lab.api.patch(stored(), patch);

behaviours(test, lab, startFleet, {
  // Its pace is the default one.
  pool: (name, { hours, ...options } = {}) =>
    provisioner(name, { switches: { ttlSecondsUntilExpired: hours && 3600 * hours }, ...options }),
  machine,
  hash: PROVISIONER_HASH,
  patchTemplate: (spec) => ({ spec }),
  driftedCondition: 'MachineDrifted',
});

test('T1 adoption carries the switches and a hash, Karpenter has the last word on it, and release restores them', async () => {
  const switches = { ttlSecondsAfterEmpty: 600, ttlSecondsUntilExpired: 86_400, consolidation: { enabled: false } };
  const settings = object('v1', 'ConfigMap', 'karpenter-global-settings', {
    metadata: { namespace: 'default' },
    data: { 'featureGates.driftEnabled': 'true' },
  });
  await lab.load(
    [provisioner('default', { adopted: false, hashed: false, switches }), settings],
    [machine('a'), workload('web', ['a'])],
  );
  const before = stored().spec;
  const annotation = (key) => stored().metadata.annotations?.[key];

  const refused = await lab.ebb.run('adopt', 'default');
  assert.deepEqual([refused.status, isAdopted(stored())], [2, false]);
  assert.match(refused.stderr, /Set featureGates.driftEnabled to "false" in the ConfigMap default\/karpenter-global/);
  await lab.api.patch(settings, { data: null });
  assert.match((await lab.ebb.run('adopt', 'default')).stdout, /Adopted Provisioner default/);
  await lab.until(() => isAdopted(stored()));
  assert.deepEqual([stored().spec.ttlSecondsAfterEmpty, stored().spec.ttlSecondsUntilExpired], [undefined, undefined]);
  assert.equal(annotation(PROVISIONER_HASH), provisionerHash({}));

  // As an upgraded Karpenter might, for the same spec.
  const fleet = await startFleet();
  await edit({ metadata: { annotations: { [PROVISIONER_HASH]: '42' } }, spec: { weight: 5 } });
  await lab.until(() => annotation(HASHED) === `${provisionerHash({})}@3` && fleet.reports.length >= 2);
  assert.deepEqual([annotation(PROVISIONER_HASH), fleet.decisions], ['42', []]);
  await edit({ metadata: { annotations: { [PROVISIONER_HASH]: null } }, spec: { weight: null } });
  await lab.until(() => annotation(PROVISIONER_HASH) === provisionerHash({}));

  assert.match((await lab.ebb.run('release', 'default')).stdout, /Released Provisioner default/);
  await lab.until(() => Object.keys(stored().metadata.annotations).join() === PROVISIONER_HASH);
  assert.deepEqual(stored().spec, before);
});

test.run();
