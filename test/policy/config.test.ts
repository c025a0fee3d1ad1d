// The file's overrides, `ebb config`, the published schema, and reloading.
import assert from 'node:assert/strict';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { test } from 'uvu';
import { mergeHistories } from '../../actors/executor/controls/history.ts';
import { watchConfig } from '../../actors/files/config-watch.ts';
import { loadConfig } from '../../actors/files/config.ts';
import { waitFor } from '../../deploy/lab/wait.ts';
import { Policy } from '../../protocol/cluster/facts.ts';
import { Config, policyOf } from '../../protocol/config.ts';
import { configSchema } from '../../protocol/policy/json-schema.ts';
import { DEFAULT_SETTINGS, matchesName } from '../../protocol/policy/resolve.ts';
import { file, refused } from '../files/fixtures.ts';
import { ebb } from '../support/cli.ts';
import { machine, NOW, pool, workload } from '../support/objects.ts';

const FILE = `version: 1
cooldown: 1h
rates:
  nodesPerHour: 10
overrides:
  - clusters: [prod-*]
    cooldown: 2h
    rates: { evictionsPerHour: 100 }
  - pools: [gpu]
    rates:
      nodesPerHour: none
  - clusters: [prod-eu]
    pools: [gpu]
    wait: { empty: 1m }
    windows: [{ allow: sat }]
`;
const objects = [
  pool('gpu', { disruption: { consolidateAfter: '5m' } }),
  machine('a', { pool: 'gpu' }),
  workload('web', ['a']),
];
const dump = () => file(JSON.stringify({ kind: 'List', items: objects.flat(Infinity) }));

test('`ebb config` gives each setting with the line that it came from', async () => {
  const { stdout } = await ebb('config', 'gpu', dump(), '--cluster', 'prod-eu', '--config', file(FILE), '-o', 'json');
  const rows = JSON.parse(stdout).settings.filter(({ from }) => from !== 'default');
  assert.deepEqual(Object.fromEntries(rows.map(({ name, value, from }) => [name, [value, from.replace(/.*, /, '')]])), {
    budgets: [[{ nodes: '100%' }], 'pool gpu'],
    windows: [[{ allow: 'sat' }], 'line 15'],
    'rates.nodesPerHour': [null, 'line 11'],
    'rates.evictionsPerHour': [100, 'line 8'],
    cooldown: ['2h', 'line 7'],
    'wait.empty': ['1m', 'line 14'],
    'wait.underutilized': ['300s', 'pool gpu'],
  });
});

test('`ebb explain` names a control with its cost and its end, for the cluster that is named', async () => {
  const flags = ['--config', file(FILE), '--now', new Date(NOW).toISOString()];
  const [named, nameless] = await Promise.all([
    ebb('explain', 'a', dump(), ...flags, '--cluster', 'prod-eu'),
    ebb('explain', 'a', dump(), ...flags),
  ]);
  assert.match(named.stdout, /^a \(.+\) stays: no window is open .* windows lifts at 2026-01-10T00:00:00Z/);
  assert.doesNotMatch(nameless.stdout, /window/);
  assert.match(nameless.stderr, /Add --cluster NAME/);
});

const MISTAKES = [
  ['cooldown: 7d', /line 2.*"cooldown" must be a duration.*nearest is "168h"/],
  ['wait:\n  empty: 1 hour 30 min', /line 3.*nearest is "1h30m"/],
  ['cooldown: 30', /nearest is "30m"/],
  ['cooldown: 200h', /must be from 0s to 168h/],
  ['timeZone: Europe/Berlim', /line 2.*nearest is "Europe\/Berlin"/],
  ['timeZone: new york', /nearest is "America\/New_York"/],
  ['timeZone: BST', /is not a time zone. Name a place/],
  ['windows:\n  - allow: sat\n  - allow: sun Asia/Tokio', /line 4.*"windows.1.allow".*nearest is "Asia\/Tokyo"/],
  ['windows:\n  - allow: 9am-5pm', /not "9am-5pm"/],
  ['windows:\n  - { deny: sat, reasons: [drift] }', /nearest is "drifted"/],
  ['windows:\n  - allow: sat\n  - reasons: [empty]', /line 4.*either allow or deny/],
  ['saving: { percent: 5 }', /from 10 to 100/],
  [
    'overrides:\n  - pools: [a]\n  - pools: [b]\n    rates:\n      nodesPerHuor: 1',
    /line 6, column 7.*nearest is "nodesPerHour"/,
  ],
  ['overrides:\n  - cooldown: 1h', /line 3.*must name clusters, pools or both/],
  ['overrides:\n  - pools: [a]\n    scoring: MostAllocated', /line 4.*whole clusters/],
  [
    'overrides:\n  - pools: [a]\n    budgets: [{ nodes: 0, schedule: never, duration: 1h }]',
    /line 4.*five cron fields/,
  ],
  ['stages: [{ clusters: [a] }, { clusters: [b, a] }]', /"a" only once/],
  ['stages: [{ clusters: [prod-*] }]', /each name in full/],
];
test('a mistake is named with its line and the nearest spelling', async () => {
  for (const [text, message] of MISTAKES) await refused(loadConfig(file(`version: 1\n${text}`)), message);
});

test('any value of any setting is refused, or makes a policy that the bus accepts', () => {
  const values = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom('none', 'off', '10%', '5m', '2Gi', 'UTC', 20, [{ allow: 'sat' }], [{ nodes: 1 }]),
  );
  const property = fc.property(fc.constantFrom(...Object.keys(DEFAULT_SETTINGS)), values, (name, value) => {
    const [heading, key] = name.split('.');
    const { data } = Config.safeParse({ version: 1, [heading]: key ? { [key]: value } : value });
    if (data) assert.deepEqual(Policy.parse(policyOf(data)).layers, policyOf(data).layers);
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test('a star in a name stands for any text', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const agrees = (pattern, name) =>
    matchesName(pattern, name) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name);
  fc.assert(fc.property(text('a', 'b', '*'), text('a', 'b'), agrees), { seed: 5, numRuns: 2000 });
});

const inRepo = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test('the published schema is current; `ebb config --schema` writes it', () =>
  assert.deepEqual(JSON.parse(inRepo('deploy/config.schema.json')), configSchema()));

test('the manual names every setting, and its examples are valid', () => {
  const manual = ['configuration', 'controls', 'staged-drift', 'misplaced-pods']
    .map((page) => inRepo(`docs/${page}.md`))
    .join('');
  for (const name of Object.keys(DEFAULT_SETTINGS)) assert.ok(manual.includes(`\`${name}\``), name);
  for (const [, example] of manual.matchAll(/```yaml\n(?!metadata)([^`]*)```/g))
    Config.parse({ version: 1, ...load(example) });
});

test('a changed file is taken up, and a bad or missing one leaves the last good one in force', async () => {
  const [path, stop, heard] = [file('version: 1'), new AbortController(), []];
  const log = { error: (line) => heard.push(line), warn: (line) => heard.push(line), info() {} };
  const options = { path, loaded: await loadConfig(path), clock: { sleep: () => sleep(10) }, log, signal: stop.signal };
  const watching = watchConfig(options, ({ cooldown }) => heard.push(cooldown));
  const replace = (text) => (writeFileSync(`${path}.new`, `version: 1\n${text}`), renameSync(`${path}.new`, path));
  for (const [change, expected] of [
    [() => replace('cooldown: 1h'), /^1h$/],
    [() => replace('cooldown: soon'), /^keeping the last good configuration: .*line 2/],
    [() => rmSync(path), /^keeping the last good configuration: Cannot read/],
    [() => replace('cooldown: 2h\nnamespace: ebb'), /^a new namespace takes a restart,2h$/],
  ]) {
    change();
    await waitFor('the watcher', () => heard.length > 0);
    assert.match(heard.splice(0).join(), expected);
  }
  stop.abort();
  await watching;
});

test('however much has happened, the history takes little more than half of a ConfigMap', () => {
  const many = (keyLength, fields) =>
    Object.fromEntries(
      Array.from({ length: 5000 }, (_, index) => [`${index}`.padStart(keyLength, 'k'), { at: NOW + index, ...fields }]),
    );
  const drift = {
    began: NOW,
    template: 2 ** 30,
    driftedAt: NOW,
    phase: 'canary',
    canary: { name: 'n'.repeat(63), uid: 'u'.repeat(36) },
    soakEnds: NOW,
  };
  const history = mergeHistories(
    [
      {
        charges: many(47, { pool: 'p'.repeat(63), nodes: 1, evictions: 110 }),
        moved: many(36),
        watched: many(36),
        outwaited: many(36),
        drifts: many(63, drift),
      },
    ],
    NOW,
  );
  assert.ok(JSON.stringify(history).length < 600_000);
  assert.equal(history.moved['4999'.padStart(36, 'k')].at, NOW + 4999);
  assert.equal(mergeHistories([history], NOW + 100 * 86_400_000), undefined);
});

test.run();
