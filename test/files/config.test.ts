import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { dump as yaml } from 'js-yaml';
import { test } from 'uvu';
import { loadConfig } from '../../actors/files/config.ts';
import { DEFAULT_POLICY } from '../../protocol/cluster/state.ts';
import { policyOf } from '../../protocol/config.ts';
import { BadInput } from '../../protocol/errors.ts';
import { file, refused, reversedKeys, WINDOWS } from './fixtures.ts';

const SETTINGS = {
  version: 1,
  deprovisioners: { expiration: true, drift: false, emptiness: true, consolidation: false },
  scoring: 'MostAllocated',
  namespace: 'ebb',
  catalog: 'http://karpenter.example/metrics',
};

test('no file, and a file with only its version, give the defaults', async () => {
  const defaults = await loadConfig();
  assert.deepEqual([policyOf(defaults), defaults.namespace], [DEFAULT_POLICY, 'kube-system']);
  assert.deepEqual(policyOf(await loadConfig(file('version: 1\ndeprovisioners:\n'))), DEFAULT_POLICY);
});

test('every setting is read, however the file was saved', async () => {
  const texts = [
    ...Object.values(WINDOWS).map((save) => save(yaml(SETTINGS))),
    yaml(reversedKeys(SETTINGS)),
    JSON.stringify(SETTINGS),
  ];
  for (const text of texts) assert.deepEqual(await loadConfig(file(text)), SETTINGS);
});

test('"off" switches one deprovisioner off and leaves the rest', async () => {
  const { deprovisioners } = policyOf(await loadConfig(file('version: 1\ndeprovisioners: { drift: off }')));
  assert.deepEqual(deprovisioners, { ...DEFAULT_POLICY.deprovisioners, drift: false });
});

test('a catalog is found beside the configuration', async () => {
  const path = file('version: 1\ncatalog: prices.csv');
  assert.equal((await loadConfig(path)).catalog, join(dirname(path), 'prices.csv'));
});

const MISTAKES = [
  [
    'version: 1\ndeprovisioners:\n  drift: true\n  emptyness: false',
    /line 4, column 3: "deprovisioners.emptyness" .* nearest is "emptiness"/,
  ],
  ['verison: 1', /line 1.*nearest is "version"/],
  ['version: 1\n\nscoring: most-allocated', /line 3.*nearest is "MostAllocated"/],
  ['version: 1\ndeprovisioners:\n  drift: sometimes', /line 3.*"deprovisioners.drift" must be true or false/],
  ['version: 1\ndeprovisioners: [drift]', /line 2.*must hold the settings expiration, drift/],
  ['version: 1\nnamespace: Kube_System', /line 2.*name of a namespace/],
  ['version: 1\nbudgets:\n  - { nodes: 0, schedule: nightly, duration: 1h }', /"budgets.0.schedule" must be five/],
  ['version: 1\ngroups:\n  - name: workers\n    selector: {}', /"groups.0.selector" must have matchLabels/],
  ['version: 2', /"version" must be 1/],
  ['', /"version" is missing/],
  ['version: 1\nscoring: MostAllocated\nscoring: LeastAllocated', /line 3.*duplicated/],
  ['version: 1\n---\nversion: 1', /several YAML documents/],
  [`version: 1\n${'#'.repeat(2 ** 20)}`, /larger than the limit of 1 MiB/],
];
test('a mistake is named with its place', async () => {
  for (const [text, message] of MISTAKES) await refused(loadConfig(file(text)), message);
  await refused(loadConfig('/no/such/ebb.yaml'), /Cannot read \/no\/such\/ebb.yaml/);
});

test('any value of any setting is either read or refused with a line', () =>
  fc.assert(
    fc.asyncProperty(fc.constantFrom(...Object.keys(SETTINGS)), fc.jsonValue(), (key, value) =>
      loadConfig(file(JSON.stringify({ version: 1, [key]: value }))).then(
        (config) => assert.equal(typeof policyOf(config).deprovisioners.drift, 'boolean'),
        (error) => assert.ok(error instanceof BadInput && /line 1, column \d+/.test(error.message), error),
      ),
    ),
    { seed: 4 },
  ));

test.run();
