import assert from 'node:assert/strict';
import { test } from 'uvu';
import { subjects } from '../../protocol/subjects.ts';
import { machine, pool, workload } from '../support/objects.ts';
import { pausesOf } from './checks/pauses.ts';
import { lagWatches } from './faults.ts';
import { Process } from './fleet/process.ts';
import { setPauses } from './meddling.ts';
import { isClean, nodeNames, outcomes, SECOND, simulate, until, writesOf } from './support.ts';

const onlyDrift = { disruption: { consolidateAfter: 'Never' } };
const evictions = (simulation) => writesOf(simulation, 'evict', 'pods');

/** One pod at a time leaves `old`, so that a drain takes a while. */
const slowDrain = () =>
  simulate([
    pool('default', onlyDrift),
    machine('old', { drifted: true }),
    machine('spare'),
    workload('web', Array(7).fill('old')),
  ]);

test('a pause stops a drain within 2 s although its watch lags, and outlasts every process', async () => {
  const simulation = slowDrain();
  const { clock, fleet } = simulation;
  await until(simulation, 60 * SECOND, () => evictions(simulation).length > 0);
  lagWatches(simulation, 10 * SECOND, 10 * SECOND, 'configmaps');
  setPauses(simulation, [{}]);
  await simulation.run(2 * SECOND);
  assert.ok(isClean(simulation));
  assert.match(outcomes(simulation)[0].message, /the cluster is paused since/);

  const pausedAt = clock.now();
  for (const process of fleet.processes.values()) fleet.crash(process, 10 * SECOND);
  await simulation.run(35 * SECOND);
  const sincePause = simulation.writes.filter(({ at, plural }) => at > pausedAt && plural !== 'configmaps');
  assert.deepEqual([sincePause, nodeNames(simulation)], [[], ['old', 'spare']]);

  setPauses(simulation, []);
  await until(simulation, 90 * SECOND, () => !nodeNames(simulation).includes('old'));
});

test('a paused pool loses no node and gains none, while another pool goes on', async () => {
  const simulation = simulate([
    pool('default', { spec: { weight: 50 } }),
    pool('batch'),
    machine('idle'),
    machine('old', { pool: 'batch', drifted: true, cpu: 8, type: 'large' }),
    workload('web', ['old'], { cpu: 6 }),
  ]);
  setPauses(simulation, [{ pool: 'default' }]);
  await until(simulation, 90 * SECOND, () => !nodeNames(simulation).includes('old'));
  const launched = writesOf(simulation, 'create', 'nodeclaims');
  assert.deepEqual(
    launched.map(({ after }) => after.metadata.labels['karpenter.sh/nodepool']),
    ['batch'],
  );
  assert.ok(nodeNames(simulation).includes('idle'));
});

test("an order through NATS lifts neither a user's pause nor, when replayed, a later one", async () => {
  const simulation = simulate([pool('default', onlyDrift), machine('a')]);
  const { clock, fleet, store } = simulation;
  const bus = fleet.nats.busOf(new Process('operator', 'operator', clock));
  const order = async (fields) => {
    bus.publish(subjects.pauseOrders('simulated'), { cluster: 'simulated', id: `${clock.now()}`, ...fields });
    await simulation.run(SECOND);
    return pausesOf(store, 'default').map(({ by }) => by);
  };
  setPauses(simulation, [{}]);
  await simulation.run(SECOND);
  assert.deepEqual(await order({ pause: {} }), ['user', 'fleet']);
  assert.deepEqual(await order({ pause: {} }), ['user', 'fleet']);
  const lift = pausesOf(store, 'default').map(({ since }) => since);
  assert.deepEqual(await order({ lift }), ['user']);
  await order({ pause: {} });
  assert.deepEqual(await order({ lift }), ['user', 'fleet']);
});

test.run();
