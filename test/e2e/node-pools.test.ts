import assert from 'node:assert/strict';
import { test } from 'uvu';
import { HASH, HASH_VERSION } from '../../protocol/karpenter/hash.ts';
import { useLab } from '../support/lab.ts';
import { machine, pool, workload } from '../support/objects.ts';
import { behaviours } from './behaviours.ts';
import { useFleet } from './fleet.ts';
import { isClean } from './support.ts';

const lab = useLab(test);
const startFleet = useFleet(test, lab);
const lifetime = (hours) => hours && { expireAfter: `${hours}h` };

behaviours(test, lab, startFleet, {
  pool: (name, { hours, oneAtATime, ...options } = {}) =>
    pool(name, {
      disruption: { consolidateAfter: 'Never' },
      ...(oneAtATime && { budgets: [{ nodes: '1' }] }),
      ...lifetime(hours),
      ...options,
    }),
  machine: (name, { hours, ...options } = {}) => machine(name, { ...lifetime(hours), ...options }),
  hash: HASH,
  patchTemplate: ({ labels, ...spec }) => ({ spec: { template: { metadata: { labels }, spec } } }),
  driftedCondition: 'Drifted',
});

test("T1 a NodePool's hash is Karpenter's alone, and a replacement carries it as it is written", async () => {
  await lab.load(pool(), machine('old', { drifted: true }), workload('web', ['old']));
  const stored = () => lab.pools.get('default');
  const hash = await lab.until(() => stored().metadata.annotations[HASH]);
  // As an upgraded Karpenter would.
  await lab.api.patch(stored(), { metadata: { annotations: { [HASH_VERSION]: 'v4' } } });

  const writes = [];
  await startFleet({
    before: (verb, { plural }) => plural === 'nodepools' && verb !== 'get' && writes.push(verb),
  });
  await lab.until(() => !lab.claims.get('old') && isClean(lab));
  const [{ annotations }] = lab.claims.all().map(({ metadata }) => metadata);
  assert.deepEqual([annotations[HASH], annotations[HASH_VERSION], writes], [hash, 'v4', []]);
});

test.run();
