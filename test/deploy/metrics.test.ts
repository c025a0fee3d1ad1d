import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { test } from 'uvu';
import { inventoryOf } from '../../actors/ingest/inventory.ts';
import { Endpoint, parseAddress } from '../../actors/metrics/endpoint.ts';
import { answersOf } from '../../actors/metrics/index.ts';
import { ClusterView } from '../../actors/monitor/view.ts';
import { CHART } from '../../deploy/lab/chart.ts';
import { waitFor } from '../../deploy/lab/wait.ts';
import { stamp } from '../../protocol/events.ts';
import { subjects } from '../../protocol/subjects.ts';
import { startNats } from '../support/nats.ts';
import { machine, NOW, pool, stateOf } from '../support/objects.ts';
import { program } from '../support/programs.ts';

function promtool(args, input?) {
  const running = promisify(execFile)(program('promtool'), args);
  running.child.stdin.end(input);
  return running;
}
const ODD = 'eu "1"\\\nebb_forged 1';

let [now, nats, bus, endpoint] = [NOW];
const [stopping, monitor] = [new AbortController(), { isUp: true }];
const get = async (path) => {
  const response = await fetch(endpoint.url + path);
  return { status: response.status, text: await response.text() };
};
const scrape = async () => (await get('/metrics')).text;

test.before(async () => {
  nats = await startNats();
  [bus, endpoint] = await Promise.all([nats.connect(), Endpoint.open('0')]);
  assert.deepEqual([(await get('/healthz')).status, (await get('/readyz')).status], [200, 503]);
  const [clock, processes] = [{ now: () => now }, new Map([['monitor', monitor]])];
  endpoint.answers = answersOf({ bus, clock, signal: stopping.signal, processes });
});
test.after(async () => {
  endpoint.close();
  await nats.stop();
});

test('promtool accepts the alert rules, and each fires when it should', async () => {
  await promtool(['check', 'rules', join(CHART, 'monitoring/alerts.yaml')]);
  await promtool(['test', 'rules', join(import.meta.dirname, 'alerts.yaml')]);
});

test('labels stay bounded and stay text, and a silent cluster shows as down until it is forgotten', async () => {
  const pools = Array.from({ length: 300 }, (_, index) => pool(`p${index}`, { adopted: index === 299 }));
  const view = new ClusterView();
  view.noteInventory(
    { ...stamp(ODD, now), ...inventoryOf(stateOf([pools, machine('a', { pool: 'p299' })]), now) },
    now,
  );
  bus.publish(subjects.status(ODD), { ...view.status(ODD, now), blocked: { pdb: 2, 'made-up': 1 } });
  await waitFor('the status', async () => /^ebb_nodes\{/m.test(await scrape()));
  const text = await scrape();
  await promtool(['check', 'metrics'], text);
  assert.equal(text.match(/^ebb_pool_nodes\{/gm).length, 50);
  assert.match(text, /^ebb_pool_allowed_disruptions\{.*pool="p299",reason="drifted"\} 1$/m);
  assert.doesNotMatch(text, /made-up|^ebb_forged/m);

  now += 60_000;
  assert.match(await scrape(), /^ebb_cluster_up\{.*\} 0$/m);
  assert.doesNotMatch(await scrape(), /^ebb_nodes\{/m);
  now += 3_600_000;
  assert.doesNotMatch(await scrape(), /cluster="/);
});

test('the manual lists every metric, and nothing names one that does not exist', async () => {
  const namesIn = (text) => new Set(text.match(/\bebb_[a-z_]+/g));
  const exported = namesIn(await scrape());
  assert.deepEqual(namesIn(readFileSync(join(CHART, '../../docs/monitoring.md'), 'utf8')), exported);
  for (const file of ['alerts.yaml', 'dashboard.json'])
    for (const name of namesIn(readFileSync(join(CHART, 'monitoring', file), 'utf8')))
      assert.ok(exported.has(name), name);
});

test('readiness says what is wrong, while liveness holds', async () => {
  assert.deepEqual(await get('/readyz'), { status: 200, text: 'ok\n' });
  monitor.isUp = false;
  await bus.close();
  assert.deepEqual(await get('/readyz'), {
    status: 503,
    text: 'NATS is unreachable\nthe monitor process is not running\n',
  });
  assert.deepEqual([(await get('/healthz')).status, (await get('/')).status], [200, 404]);
});

test('only an address that says so leaves loopback', async () => {
  const hosts = ['80', ':80', ' 80 ', '*:80', '[::1]:80', 'localhost:80'].map((text) => parseAddress(text).host);
  assert.deepEqual(hosts, ['127.0.0.1', '127.0.0.1', '127.0.0.1', undefined, '::1', 'localhost']);
  for (const bad of ['http', '70000', '::1:80', 'http://a:80'])
    assert.throws(() => parseAddress(bad), { exitStatus: 2 });
  await assert.rejects(Endpoint.open(new URL(endpoint.url).port), /EADDRINUSE.*Pass another --listen/);
});

test.run();
