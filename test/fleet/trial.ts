// usage: npm run fleet:trial   Three clusters, three replicas and three NATS servers, under each fault in turn.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectBus } from '../../actors/runtime/bus.ts';
import { dial } from '../../actors/runtime/nats/dial.ts';
import { waitFor } from '../../deploy/lab/wait.ts';
import { EVERY_CLUSTER, HISTORY_STREAM, subjects } from '../../protocol/subjects.ts';
import { isClean } from '../e2e/support.ts';
import { Cli } from '../support/cli.ts';
import { audit, startBusyLab } from './support/busy-lab.ts';
import { NatsCluster } from './support/nats-cluster.ts';

const RESUMES_WITHIN_MS = 30_000;
/** What was already sent may still land for a moment after a fault, and is no sign of recovery. */
const IN_FLIGHT_MS = 1500;
const PAST_THE_LEASE_MS = 25_000;
const PATIENCE_MS = 90_000;

const nats = await new NatsCluster().start();
const labs = await Promise.all(['eu', 'us', 'asia'].map(startBusyLab));
const folder = join(nats.scope.folder, 'clusters');
mkdirSync(folder);
for (const { name, lab } of labs) nats.scope.write(`clusters/${name}`, readFileSync(lab.kubeconfig, 'utf8'));

const ebb = new Cli(nats.env('hub'));
const start = () =>
  ebb.start('run', '--kubeconfig-dir', folder, '--catalog', labs[0].lab.catalogFile, '--workers', '1');
const replicas = [start(), start(), start()];

const [viewer, admin] = [await connectBus(nats.access('viewer')), await dial(nats.access('hub'))];
const executors = new Map();
void (async () => {
  const signal = new AbortController().signal;
  for await (const health of viewer.subscribe(subjects.health(EVERY_CLUSTER, 'executor'), { signal })) {
    executors.set(health.cluster, health);
  }
})();
const streamLeader = async () => {
  const { streams } = await admin.jetstreamManager({ checkAPI: false, timeout: 2000 });
  return (await streams.info(HISTORY_STREAM).catch(() => undefined))?.cluster.leader;
};

/** Milliseconds from `since` until every cluster has had a step taken, and until every one has lost a node. */
async function workResumed(since: number) {
  const slowest = async (find) => {
    const all = labs.map((busy) => busy.lab.until(() => find(busy, since + IN_FLIGHT_MS), PATIENCE_MS));
    return Math.max(...(await Promise.all(all))) - since;
  };
  const stepMs = await slowest((busy, from) => busy.firstStep(from));
  return { stepMs, removalMs: await slowest((busy, from) => busy.firstRemoval(from)) };
}

async function eachReplicaHasOne() {
  executors.clear();
  const owners = () =>
    new Set([...executors.values()].filter(({ state }) => state === 'ok').map(({ instance }) => instance));
  await waitFor('an even spread', () => owners().size === 3, PATIENCE_MS);
  await workResumed(Date.now());
}

const FAULTS = {
  async 'kill -9 of a replica'() {
    await replicas[0].crash();
    const times = await workResumed(Date.now());
    replicas[0] = start();
    return times;
  },
  async 'SIGSTOP of an owner, past its Lease'() {
    const group = -replicas[1].child.pid!;
    process.kill(group, 'SIGSTOP');
    const [times] = await Promise.all([workResumed(Date.now()), sleep(PAST_THE_LEASE_MS)]);
    process.kill(group, 'SIGCONT');
    return times;
  },
  async 'kill -9 of the NATS leader'() {
    const leader = await waitFor('a leader', streamLeader);
    await nats.kill(leader);
    const times = await workResumed(Date.now());
    await waitFor('another leader', async () => ![undefined, leader].includes(await streamLeader()));
    await nats.revive();
    return times;
  },
  async 'loss of all NATS and its disks'() {
    await Promise.all([...nats.servers.keys()].map((name) => nats.kill(name, { andDisk: true })));
    await sleep(PAST_THE_LEASE_MS);
    await waitFor('what was in flight to be undone', () => labs.every(({ lab }) => isClean(lab)), PATIENCE_MS);
    await nats.revive();
    const times = await workResumed(Date.now());
    await waitFor('a new stream', streamLeader);
    return times;
  },
};

try {
  const results = {};
  for (const [name, fault] of Object.entries(FAULTS)) {
    await eachReplicaHasOne();
    results[name] = await fault();
    console.log(name, results[name], `load ${loadavg()[0].toFixed(1)}`);
  }
  await Promise.all(replicas.map((replica) => replica.stop()));
  for (const { name, lab } of labs) {
    await lab.until(() => isClean(lab));
    console.log(name, audit(lab));
  }
  assert.deepEqual(
    Object.entries(results).filter(([, { stepMs }]) => stepMs > RESUMES_WITHIN_MS),
    [],
  );
  console.log('passed');
} catch (error) {
  console.error(error, ebb.recentOutput());
  process.exitCode = 1;
}
await Promise.all([ebb.close(), nats.scope.close(), ...labs.map(({ lab }) => lab.stop())]);
process.exit();
