import { test } from 'uvu';
import { HASH } from '../../protocol/karpenter/hash.ts';
import { useLab } from '../support/lab.ts';
import { machine, pool } from '../support/objects.ts';
import { behaviours } from './behaviours.ts';
import { useFleet } from './fleet.ts';

const lab = useLab(test);
const lifetime = (hours) => hours && { expireAfter: `${hours}h` };

behaviours(test, lab, useFleet(test, lab), {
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

test.run();
