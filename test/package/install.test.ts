// Installs ebb outside the checkout, in both of the ways that users do, and runs it there.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { test } from 'uvu';
import { Scope } from '../../deploy/lab/scope.ts';
import { folder, list, node, pod } from '../files/fixtures.ts';
import { harnessed, kubeconfigOf, waitFor } from '../fleet/support/harness.ts';
import { aNode } from '../fleet/support/mock-api.ts';
import { pathWithNats } from '../support/programs.ts';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
/** Enough pods for the plan to start its threads. */
const pods = Array.from({ length: 500 }, (_, index) => pod(`shop/web-${index}`, `node-${index % 25}`));
const nodes = Array.from({ length: 26 }, (_, index) => node(`node-${index}`));
/** One project for both, so that the dependencies are unpacked once. */
const project = folder({ 'package.json': '{}', 'cluster.json': JSON.stringify(list([...nodes, ...pods])) });
const installed = join(project, 'node_modules', 'kube-ebb');

const sh = async (cwd, command, args, env = {}) =>
  (await promisify(execFile)(command, args, { cwd, env: { ...process.env, ...env } })).stdout;

async function installAndRun(h, source) {
  rmSync(installed, { recursive: true, force: true });
  await sh(project, 'npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', '--no-save', source]);
  const api = await h.mockApi();
  api.put('nodes', aNode('a'));
  const env = {
    PATH: [join(project, 'node_modules', '.bin'), pathWithNats()].join(delimiter),
    KUBECONFIG: h.write('kubeconfig', kubeconfigOf({ eu: api.url })),
    XDG_RUNTIME_DIR: h.folder,
  };
  const ebb = (...args) => sh(project, 'ebb', args, env);
  assert.match(
    await ebb('plan', 'cluster.json', '-o', 'html'),
    /<h1[^>]*>\d+ nodes would go<[^]*<script type="module">/,
  );

  const scope = new Scope();
  h.defer(() => scope.close());
  const run = scope.daemon('ebb', 'ebb', ['run', '--dry-run', '--workers', '1'], env);
  await waitFor('the selectors to judge the cluster', async () => {
    scope.expectAlive('ebb', run);
    return /1 node[^]*consolidation \d[^]*ok: ingest, selectors, executor, monitor/.test(
      await ebb('status').catch(String),
    );
  });
}

test(
  'the tarball works, and holds no test and no dependency that it does not use',
  harnessed(async (h) => {
    const tarball = await sh(CHECKOUT, 'npm', ['pack', '--silent', '--pack-destination', h.folder]);
    await installAndRun(h, join(h.folder, tarball.trim()));

    const files = readdirSync(installed, { recursive: true }).filter((path) => !path.startsWith('node_modules'));
    assert.deepEqual(
      files.filter((path) => /(^|\/)(test|lab)\/|\.test\.|\.ts$/.test(path)),
      [],
    );
    assert.ok(['LICENSE', 'NOTICE'].every((name) => files.includes(name)));
    const read = (path) => readFileSync(join(installed, path), 'utf8');
    const code = files
      .filter((path) => path.endsWith('.js'))
      .map(read)
      .join('');
    const unused = Object.keys(JSON.parse(read('package.json')).dependencies).filter(
      (name) => !new RegExp(`(from |\\()["']${name}["'/]`).test(code),
    );
    assert.deepEqual(unused, []);
  }),
);

test(
  'a git URL works',
  harnessed(async (h) => {
    // A repository of the work tree as it is now, committed or not.
    const clone = join(h.folder, 'ebb');
    cpSync(CHECKOUT, clone, {
      recursive: true,
      filter: (path) => !/^(\.git|\.race|node_modules|dist)$/.test(basename(path)),
    });
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'ebb']]) await sh(clone, 'git', args);
    await installAndRun(h, `git+${pathToFileURL(clone).href}`);
  }),
);

test.run();
