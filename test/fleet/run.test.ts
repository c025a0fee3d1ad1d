import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'uvu';
import { connectBus } from '../../actors/runtime/bus.ts';
import { EVERY_CLUSTER, subjects } from '../../protocol/subjects.ts';
import { Cli, type RunningEbb } from '../support/cli.ts';
import { startNats } from '../support/nats.ts';
import { harnessed, kubeconfigOf, waitFor, type Harness } from './support/harness.ts';
import { aNode, aPod } from './support/mock-api.ts';

const entries = (run: RunningEbb) =>
  run.stderr
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const pidsOf = (run: RunningEbb, name?: string): number[] =>
  entries(run).flatMap((entry) => (entry.pid && (!name || entry.process === name) ? [entry.pid] : []));
/** An orphan stays a zombie where nothing reaps it, as in some containers. */
const isAlive = (pid: number) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', `${pid}`], { encoding: 'utf8' }).stdout.trim());

async function fleet(h: Harness) {
  const [eu, us] = [await h.mockApi(), await h.mockApi()];
  eu.put('nodes', aNode('a'));
  eu.put('pods', aPod('web'));
  const KUBECONFIG = h.write('kubeconfig', kubeconfigOf({ 'eu.prod': eu.url, us: us.url }));
  const ebb = new Cli({ KUBECONFIG, XDG_RUNTIME_DIR: h.folder });
  h.defer(() => ebb.close());
  const start = async (...args: string[]) => {
    const run = ebb.start('run', '--dry-run', '--workers', '1', '--log-level', 'debug', ...args);
    await run.printed(/"msg":"running.*\n/);
    return run;
  };
  const statusWhen = (holds: (clusters) => unknown, ...args: string[]) =>
    waitFor(`a status where ${String(holds)}`, async () => {
      const { status, stdout } = await ebb.run('status', '-o', 'json', ...args);
      return status === 0 && holds(JSON.parse(stdout).clusters) && JSON.parse(stdout).clusters;
    });
  const announced = (run: RunningEbb) => {
    const { file } = entries(run).find((entry) => entry.file);
    return { file, url: JSON.parse(readFileSync(file, 'utf8')).url as string };
  };
  return { eu, us, ebb, start, statusWhen, announced };
}

const healthy = ({ actors }, count: number) => actors.filter(({ state }) => state === 'ok').length === count;

test(
  'a plain run is found by status, hides its token, and stops its executor first',
  harnessed(async (h) => {
    const { ebb, start, statusWhen, announced } = await fleet(h);
    const run = await start();
    await statusWhen(([eu]) => healthy(eu, 4) && eu.inventory);
    const { stdout } = await ebb.run('status');
    assert.match(stdout, /^eu\.prod.*\n +Cluster +1 node, 1 pod, cost unknown\n/);
    assert.match(stdout, /ok: ingest, selectors, executor, monitor\n$/);

    const { file, url } = announced(run);
    const pids = pidsOf(run);
    const commandLines = execFileSync('ps', ['eww', '-o', 'args=', '-p', pids.join()], { encoding: 'utf8' });
    assert.equal(statSync(file).mode & 0o777, 0o600);
    assert.match(commandLines, /nats-server/);
    assert.ok(!(commandLines + run.output).includes(new URL(url).username));

    const bus = await connectBus({ url });
    h.defer(() => bus.close());
    const health = await h.collect(bus, subjects.health(EVERY_CLUSTER));
    process.kill(-run.child.pid!, 'SIGINT'); // As a terminal sends it.
    assert.equal((await run.exited).status, 0);
    const stopped = health.filter(({ state }) => state === 'stopped').map(({ role }) => role);
    assert.deepEqual([stopped[0], stopped.length], ['executor', 4]);
    assert.deepEqual([pids.filter(isAlive), existsSync(file)], [[], false]);
  }),
);

test(
  'a role or the server that dies comes back, and none outlives a killed supervisor',
  harnessed(async (h) => {
    const { eu, ebb, start, statusWhen } = await fleet(h);
    const run = await start('--roles', 'ingest,monitor');
    await statusWhen(([cluster]) => cluster.inventory);
    for (const [index, name] of ['ingest', 'nats-server'].entries()) {
      process.kill(pidsOf(run, name)[0]!, 'SIGKILL');
      await run.printed(new RegExp(`the ${name} process ended \\(SIGKILL\\)`));
      eu.put('nodes', aNode(name));
      await statusWhen(([cluster]) => cluster.inventory?.nodes === index + 2);
    }
    assert.equal(pidsOf(run).length, 5);

    await run.stop('SIGKILL');
    await waitFor('the children to end', () => !pidsOf(run).some(isAlive));
    assert.match((await ebb.run('status')).stderr, /^ebb: No `ebb run` of yours/);
  }),
);

test(
  'a cluster that never answers delays no other, and joins in once it does',
  harnessed(async (h) => {
    const { us, start, statusWhen } = await fleet(h);
    const held: { destroy(): void }[] = [];
    const lift = us.fault(/./, (response) => held.push(response), Infinity);
    await start('--context', 'us', '--context', 'eu.prod', '--roles', 'ingest,monitor');
    const [, silent] = await statusWhen(([eu, other]) => eu.inventory && other.actors.length === 2);
    assert.equal(silent.inventory, null);
    assert.equal(silent.actors.find(({ role }) => role === 'ingest').state, 'degraded');
    lift();
    for (const response of held) response.destroy();
    await statusWhen((clusters) => clusters.every((cluster) => healthy(cluster, 2)));
  }),
);

test(
  'status shows every run on the machine, or the one asked for',
  harnessed(async (h) => {
    const { ebb, start, statusWhen } = await fleet(h);
    await Promise.all(['eu.prod', 'us'].map((name) => start('--context', name, '--roles', 'ingest,monitor')));
    const names = async (...args: string[]) => (await statusWhen(() => true, ...args)).map(({ cluster }) => cluster);
    assert.deepEqual([await names(), await names('--context', 'us')], [['eu.prod', 'us'], ['us']]);
    assert.match((await ebb.run('status', '--context', 'asia')).stderr, /serves "asia"\. Pass --context with one of/);
  }),
);

test(
  'on a shared server, a monitor with no kubeconfig finds the clusters',
  harnessed(async (h) => {
    const nats = await startNats();
    h.defer(() => nats.stop());
    const { ebb, start, statusWhen } = await fleet(h);
    ebb.start('run', '--roles', 'monitor', { env: { EBB_NATS: nats.url, KUBECONFIG: join(h.folder, 'none') } });
    await start('--nats', nats.url, '--roles', 'ingest');
    const [{ cluster, inventory }] = await statusWhen(([first]) => first.inventory, '--nats', nats.url);
    assert.deepEqual([cluster, inventory.pods], ['eu.prod', 1]);
  }),
);

test(
  'whatever is wrong is said once, with its exit status, before anything starts',
  harnessed(async (h) => {
    const { us, ebb } = await fleet(h);
    us.stop();
    const open = join(h.folder, 'open');
    mkdirSync(join(open, 'kube-ebb'), { recursive: true, mode: 0o755 });
    h.write('nats-server', '#!/bin/sh\necho "bad build" >&2');
    const cases: [number, RegExp, ...Parameters<Cli['run']>][] = [
      [2, /no kubeconfig at .*Pass --kubeconfig/, { env: { KUBECONFIG: '' } }],
      [2, /no context "asia"/, '--context', '\x1b[31masia'],
      [2, /"scorng" is not a setting/, '--config', h.write('config', 'version: 1\nscorng: x')],
      [2, /prices\.csv/, '--catalog', join(h.folder, 'prices.csv')],
      [2, /Choose from ingest, selectors/, '--roles', 'janitor'],
      [2, /whole number/, '--workers', '0'],
      [2, /Add ingest to --roles/, '--roles', 'executor'],
      [1, /Cannot reach http:.*ECONNREFUSED.*--context/, '--context', 'us'],
      [1, /Cannot reach NATS/, '--nats', new URL(us.url).host],
      [1, /did not start: bad build/, { env: { PATH: h.folder } }],
      [1, /not yours alone/, { env: { XDG_RUNTIME_DIR: open } }],
    ];
    if (!existsSync('/usr/sbin/nats-server')) cases.push([1, /not on PATH\. Install it/, { env: { PATH: open } }]);
    for (const [expected, message, ...call] of cases) {
      const { status, stdout, stderr } = await ebb.run('run', ...call);
      assert.match(stderr, message);
      assert.match(stderr, /^ebb: .*\n(Add --help for usage\.\n)?$/);
      assert.deepEqual([status, stdout], [expected, ''], stderr);
    }
  }),
);

test(
  'help has examples, and a closed pipe is no error',
  harnessed(async (h) => {
    const { ebb } = await fleet(h);
    assert.match((await ebb.run('run', '--help')).stdout, /Examples:\n +ebb run --dry-run/);
    assert.equal((await ebb.run('plan', '--now', '2026-02-30')).status, 2);
    const unread = ebb.start('--help');
    unread.child.stdout!.destroy();
    const { status, stderr } = await unread.exited;
    assert.deepEqual([status, stderr], [0, '']);
  }),
);

test.run();
