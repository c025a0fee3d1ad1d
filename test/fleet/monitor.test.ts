import assert from 'node:assert/strict';
import { test } from 'uvu';
import { renderStatus } from '../../actors/cli/status-text.ts';
import { gatherStatuses } from '../../actors/monitor/gather.ts';
import { runMonitor } from '../../actors/monitor/index.ts';
import { ClusterView } from '../../actors/monitor/view.ts';
import { systemClock as clock } from '../../actors/runtime/clock.ts';
import { Clusters, type Actor } from '../../actors/runtime/clusters.ts';
import { silentLog as log } from '../../actors/runtime/log.ts';
import { stamp, type Health } from '../../protocol/events.ts';
import { subjects } from '../../protocol/subjects.ts';
import { startNats, type TestNats } from '../support/nats.ts';
import { harnessed, waitFor } from './support/harness.ts';

let nats: TestNats;
test.before(async () => void (nats = await startNats()));
test.after(() => nats?.stop());

const dropped = { malformed: 0, untrusted: 0, overflow: 0, unsent: 0 };
const health = (instance: string): Health => ({ ...stamp('eu', 0), role: 'ingest', instance, state: 'ok', dropped });

test(
  'E8 a cluster has a status with a gauge for each deprovisioner',
  harnessed(async (h) => {
    const bus = await nats.connect();
    const monitors = new Clusters('monitor', runMonitor, { bus, clock, log });
    const statuses = await h.collect(bus, subjects.status('eu'));
    await monitors.serve(['eu']);
    h.defer(() => monitors.serve([]));
    bus.publish(subjects.health('eu', 'ingest'), health('one'));
    await waitFor('its monitor', () => statuses.length > 0);

    const kept = [{ node: 'n1', code: 'pdb' as const, message: 'held by \x1b]0;title\x07shop/db', price: 1 }];
    const proposal = { basedOn: { epoch: 'e', revision: 0 }, commands: [], marks: [], kept };
    bus.publish(subjects.proposals('eu'), { ...proposal, from: 'drift', eligible: 9 });
    bus.publish(subjects.proposals('eu'), { ...proposal, from: 'drift', eligible: 3 });
    bus.publish(subjects.proposals('eu'), { ...proposal, from: 'expiration', eligible: 1 });
    const forecast = { hits: 3, misses: 1 };
    bus.publish(subjects.executorReport('eu'), {
      ...stamp('eu', 0),
      leader: true,
      dryRun: true,
      forecast,
      blockers: [],
    });
    await bus.flush();

    const status = await waitFor('the sum', async () => (await gatherStatuses(bus)).find(({ dryRun }) => dryRun));
    assert.deepEqual([status.eligible, status.blocked], [{ drift: 3, expiration: 1 }, { pdb: 1 }]);
    assert.equal(status.forecast.hitRate, 0.75);
    const text = renderStatus(status, { colour: false, columns: Infinity });
    assert.ok(!text.includes('\x1b'));
    assert.match(text, /expiration 1, drift 3\n +Held +pdb: 1 node; n1: held by shop\/db/);
  }),
);

test('an actor that stops reporting shows as silent until it has a successor', () => {
  const view = new ClusterView();
  const states = (now: number) => view.status('eu', now).actors.map(({ instance, state }) => `${instance} ${state}`);
  view.noteHealth(health('one'), 0);
  assert.deepEqual([states(1000), states(11_000)], [['one ok'], ['one silent']]);
  view.noteHealth(health('two'), 12_000);
  assert.deepEqual(states(12_000), ['two ok']);
});

test(
  "one cluster's actor fails, restarts and stops alone",
  harnessed(async (h) => {
    const bus = await nats.connect();
    const signals: Record<string, AbortSignal[]> = { steady: [], shaky: [] };
    const actor: Actor = async ({ cluster, signal }) => {
      if (signals[cluster]!.push(signal) < 3 && cluster === 'shaky') throw new Error('out of luck');
      await clock.sleep(1e6, signal);
    };
    const reports = await h.collect(bus, subjects.health('shaky'));
    const clusters = new Clusters('selectors', actor, { bus, clock, log });
    h.defer(() => clusters.serve([]));
    await clusters.serve(['steady', 'shaky']);
    await waitFor('two restarts', () => signals.shaky!.length === 3);
    assert.deepEqual(
      signals.shaky!.map(({ aborted }) => aborted),
      [true, true, false],
    );

    await clusters.serve(['steady']);
    await waitFor('its last word', () => reports.at(-1)?.state === 'stopped');
    assert.ok(reports.some(({ state, message }) => state === 'degraded' && message === 'out of luck'));
    assert.deepEqual(
      signals.steady!.map(({ aborted }) => aborted),
      [false],
    );
  }),
);

test.run();
