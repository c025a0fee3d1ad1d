import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { eventWords } from '../../actors/cli/event-text.ts';
import { renderStatus } from '../../actors/cli/status-text.ts';
import { drawFrame } from '../../actors/cli/top/frame.ts';
import { press, START } from '../../actors/cli/top/keys.ts';
import { inventoryOf } from '../../actors/ingest/inventory.ts';
import { Trend } from '../../actors/monitor/trend.ts';
import { ClusterView } from '../../actors/monitor/view.ts';
import { ClusterState, ONLY } from '../../protocol/cluster/state.ts';

const HOUR = 3_600_000;
const name = (index) => `node-${index}\u001b[2J\n`;
const load = { cpu: 1000, memory: 2 ** 30, pods: 3 };
const status = new ClusterView().status('eu\u0007', 0);
const events = [{ kind: 'progress', event: { time: status.time, node: name(0), outcome: 'kept', message: name(1) } }];
const heard = {
  status: { ...status, trend: [{ time: status.time, cost: 9, removed: 0, saving: 0 }] },
  heardAt: 0,
  events,
};
const nodes = Array.from({ length: 60 }, (_, index) => {
  return { name: name(index), capacityType: 'spot', price: 1, allocatable: load, requested: load, state: 'ready' };
});

test('whatever the window and the keys, a frame fills it exactly and holds no control character', () => {
  const key = fc.oneof(
    fc.constantFrom(...'1234stGg/x'.split('')).map((sequence) => ({ sequence })),
    fc.constantFrom('up', 'down', 'pagedown', 'escape', 'return', 'backspace', 'left').map((name) => ({ name })),
  );
  const sizes = [fc.integer({ min: 1, max: 220 }), fc.integer({ min: 1, max: 70 })];
  const property = fc.property(...sizes, fc.array(key), (columns, rows, keys) => {
    const [view, fleet] = [
      { ...START },
      { clusters: [heard], chosen: heard, nodes: { nodes }, connected: true, choose() {} },
    ];
    for (const one of [{}, ...keys]) {
      press(one, view, fleet);
      const lines = drawFrame(fleet, view, { colour: false, columns, rows }, HOUR).split('\n').slice(0, -1);
      assert.equal(lines.length, rows);
      assert.ok(
        lines.every((line) => line.length <= columns && !/\p{Cc}/u.test(line)),
        lines.join('\n'),
      );
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a still picture lists every cluster, however many, and then the nodes', () => {
  const clusters = Array.from({ length: 70 }, (_, at) => ({ ...heard, status: { ...status, cluster: `c-${at}` } }));
  const fleet = { clusters, chosen: clusters[0], nodes: { nodes }, connected: true };
  const picture = drawFrame(fleet, { ...START, still: true }, { colour: false, columns: 120, rows: 50 }, 0);
  assert.equal(picture.match(/^ {2}c-\d+ /gm).length, 70);
  assert.match(picture, /node-5 /);
});

test("money is in each cluster's own currency, and two currencies are never added up", () => {
  const priced = (cluster, currency, cost) => {
    const [state, view] = [new ClusterState(), new ClusterView()];
    state.apply({ table: 'catalog', key: ONLY, fact: { ...state.catalog, currency } });
    view.noteInventory({ ...inventoryOf(state, 0), cost }, 0);
    return { status: view.status(cluster, 0), heardAt: 0, events: [] };
  };
  const [jp, us] = [priced('jp', '¥', 1000), priced('us', undefined, 10)];
  const screen = { colour: false, columns: 140, rows: 40 };
  const frame = (chosen) =>
    drawFrame({ clusters: [jp, us], chosen, nodes: { nodes }, connected: true }, { ...START }, screen, 0);
  assert.match(frame(jp), /¥730,000 a month without 1 cluster in another[^]*us .* \$7,300 [^]*node-0.* ¥730 /);
  assert.match(frame(us), /\$7,300 a month without 1 cluster/);
  assert.match(renderStatus(jp.status, screen), /¥730,000 a month/);
  const event = { reason: 'empty', nodes: ['a'], launches: [], saving: 1, currency: '¥' };
  assert.match(eventWords({ kind: 'decision', event }).at(-1), /save ¥730 a month/);
});

test('a saving counts once all the nodes of its command have gone', () => {
  const trend = new Trend();
  const ends = (id, node, outcome) => trend.noteProgress({ id, node, outcome });
  trend.noteDecision({ id: 'whole', nodes: ['a', 'b'], saving: 1 });
  trend.noteDecision({ id: 'half', nodes: ['c', 'd'], saving: 10 });
  ends('whole', 'a', 'removed');
  ends('half', 'c', 'kept');
  ends('half', 'd', 'removed');
  trend.noteCost(5, 0);
  ends('whole', 'b', 'removed');
  trend.noteCost(4, 1);
  trend.noteCost(4, 2);
  assert.deepEqual(
    trend.points.map(({ removed, saving }) => [removed, saving]),
    [
      [2, 0],
      [3, 1],
    ],
  );
});

test('after two days of change the trend is bounded, covers the last day, and is finest in the last hour', () => {
  const [trend, end] = [new Trend(), 48 * HOUR];
  for (let now = 0; now <= end; now += 60_000) trend.noteCost(now, now);
  const ages = trend.points.map(({ time }) => (end - Date.parse(time)) / HOUR);
  assert.ok(ages.length <= 100 && ages[0] >= 24 && ages[1] <= 24 && ages.at(-1) === 0, ages.join());
  assert.ok(ages.filter((age) => age <= 1).length > 15, ages.join());
});

test.run();
