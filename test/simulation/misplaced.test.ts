// The fifth selector through the whole fleet, on virtual time.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { ZONE } from '../../protocol/names.ts';
import { anchor } from '../planner/support.ts';
import { machine, pool, workload } from '../support/objects.ts';
import { isHealthy, podsOf } from './cluster/read.ts';
import { prefersGold } from './policies.ts';
import { evictions, MINUTE, SECOND, simulate } from './support.ts';

const homesOf = ({ store }, name) =>
  podsOf(store, name)
    .filter(isHealthy)
    .map(({ spec }) => spec.nodeName);
const astray = (options) => [
  pool(),
  machine('a'),
  anchor('a'),
  machine('b', { zone: 'zone-b' }),
  anchor('b'),
  workload('web', ['a', 'a', 'a'], { spec: { nodeSelector: { [ZONE]: 'zone-b' } }, ...options }),
];

test('misplaced pods are left alone by default', async () => {
  const simulation = simulate(astray());
  await simulation.run(MINUTE);
  assert.deepEqual(simulation.writes, []);
});

test('misplaced pods move one by one, and only as many as have a better place', async () => {
  const simulation = simulate(astray({ cpu: 1.5 }).with(1, machine('a', { cpu: 8 })), {
    config: { deprovisioners: { misplacement: true } },
    settings: { podStartMs: 5 * SECOND },
  });
  await simulation.run(2 * MINUTE);
  assert.deepEqual([homesOf(simulation, 'web').sort(), evictions(simulation).length], [['a', 'b', 'b'], 2]);
  const [first, second] = evictions(simulation);
  assert.ok(second.at - first.at >= 5 * SECOND);
});

test('a scheduler that ignores a preference does not have its pod chased', async () => {
  const objects = [
    pool(),
    machine('a', { cpu: 8 }),
    anchor('a'),
    machine('b', { labels: { tier: 'gold' } }),
    anchor('b'),
    workload('web', ['a'], { spec: prefersGold }),
  ];
  const simulation = simulate(objects, {
    config: { deprovisioners: { misplacement: true }, misplaced: { preferred: true } },
  });
  await simulation.run(3 * MINUTE);
  assert.deepEqual([homesOf(simulation, 'web'), evictions(simulation).length], [['a'], 1]);
});

test.run();
