// Times a live `ebb run` and a real NATS server against mock clusters whose pods keep changing.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectBus } from '../../../actors/runtime/bus.ts';
import { EBB } from '../../../deploy/lab/fleet.ts';
import { kubeconfigText } from '../../../deploy/lab/kubeconfig.ts';
import { freePorts } from '../../../deploy/lab/ports.ts';
import { program } from '../../../deploy/lab/programs.ts';
import { Scope } from '../../../deploy/lab/scope.ts';
import { waitFor } from '../../../deploy/lab/wait.ts';
import { EVERY_CLUSTER, subjects } from '../../../protocol/subjects.ts';
import { Usage } from '../../bench/usage.ts';
import { Random } from '../../bench/workloads/random.ts';
import { certificate } from '../support/certificate.ts';
import { Churn } from './churn.ts';
import { MockCluster } from './mock-cluster.ts';
import { catalog } from './scenario.ts';

const TICK_MS = 5;
const SAMPLE_EVERY_MS = 10_000;
/** In turn, so that each of 100 clusters has one in 30 minutes. */
const EMPTY_NODE_EVERY_S = 18;

const quantile = (values: number[], share: number) =>
  Math.round(values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

async function serveClusters(scope: Scope, clusters): Promise<string> {
  const files = certificate(scope.folder, 'api');
  const [cert, key] = [readFileSync(files.cert, 'utf8'), readFileSync(files.key)];
  const server = createServer({ cert, key, keepAliveTimeout: 60_000 }, (request, response) => {
    const [, name, path] = /^\/([^/]+)(.*)/.exec(request.url);
    void clusters.get(name).mock.serve(new URL(path, 'https://mock'), request, response);
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  mkdirSync(join(scope.folder, 'clusters'));
  for (const name of clusters.keys()) {
    const access = {
      name,
      server: `https://127.0.0.1:${server.address().port}/${name}`,
      certificate: cert,
      token: name,
    };
    scope.write(`clusters/${name}`, kubeconfigText(access));
  }
  return join(scope.folder, 'clusters');
}

/** Unlike the scope's daemons it stays in this session, and so has the priority that the benchmark was started with. */
function start(command: string, args: string[], stdio) {
  const child = spawn(command, args, { stdio });
  process.once('exit', () => child.kill('SIGKILL'));
  return child;
}

/** `changesPerSecond` is for each of `count` clusters. With none, they are left wholly alone. */
export async function measureRun({ objects, emptyNode }, { count, seconds, changesPerSecond }) {
  const scope = new Scope();
  const pods = objects.filter(([plural]) => plural === 'pods').map(([, pod]) => pod);
  const movable = pods.filter(({ metadata }) => metadata.namespace !== 'kube-system');
  const clusters = new Map(
    Array.from({ length: count }, (_, index) => {
      const mock = new MockCluster(objects);
      return [`c${index}`, { mock, churn: new Churn(mock, movable, new Random(`churn ${index}`)) }];
    }),
  );

  const [port] = await freePorts(1);
  const url = `nats://127.0.0.1:${port}`;
  const nats = start(
    program('nats-server'),
    ['-a', '127.0.0.1', '-p', `${port}`, '-js', '-sd', scope.folder],
    'ignore',
  );
  const bus = await waitFor('NATS', () => connectBus({ url }).catch(() => undefined));
  const each = async (subject, handle) => {
    for await (const body of bus.subscribe(subject, { signal: new AbortController().signal })) handle(body);
  };
  const emptySince = new Map<string, number>();
  const decisions = { lags: [] as number[], others: 0 };
  for (const [name, cluster] of clusters) {
    void each(subjects.snapshot(name), (update) => cluster.churn.sawUpdate(update));
    void each(subjects.standing(name), (standing) => {
      cluster.readyAfter ??= elapsed();
      cluster.churn.sawStanding(standing);
    });
  }
  void each(subjects.decisions(EVERY_CLUSTER), ({ nodes: [node] }) => {
    if (emptySince.has(node)) decisions.lags.push(performance.now() - emptySince.get(node));
    else decisions.others++;
    emptySince.delete(node);
  });

  const flags = [
    '--kubeconfig-dir',
    await serveClusters(scope, clusters),
    '--catalog',
    scope.write('catalog.json', JSON.stringify(catalog)),
  ];
  const ebb = start(process.execPath, [EBB, 'run', '--nats', url, '--log-level', 'warn', ...flags], 'inherit');
  const usages = [new Usage(ebb.pid), new Usage(nats.pid)];
  const startedAt = performance.now();
  const elapsed = () => (performance.now() - startedAt) / 1000;

  // Changes begin once every cluster has its first plan, and go to each in turn.
  const all = [...clusters.values()];
  let [changes, emptied, warmAt] = [0, 0, Infinity];
  const timer = setInterval(() => {
    const warmFor = elapsed() - warmAt;
    for (; changes < warmFor * changesPerSecond * count; changes++) all[changes % count].churn.change();
    if (changesPerSecond === 0 || !(warmFor > (emptied + 1) * EMPTY_NODE_EVERY_S)) return;
    const name = `empty-${emptied}`;
    emptySince.set(name, performance.now());
    for (const [plural, object] of emptyNode(name)) all[emptied % count].mock.put(plural, object);
    emptied++;
  }, TICK_MS);

  const samples = [];
  while (elapsed() < seconds && ebb.exitCode === null) {
    await sleep(SAMPLE_EVERY_MS);
    await Promise.all(usages.map((usage) => usage.sample()));
    const sample = {
      second: Math.round(elapsed()),
      planned: [...clusters.values()].filter(({ readyAfter }) => readyAfter).length,
      mib: sum(usages.map((usage) => usage.nowMib)),
      cpuSeconds: sum(usages.map(({ totals }) => totals.cpuSeconds)),
      load: Number(loadavg()[0].toFixed(1)),
    };
    samples.push(sample);
    if (sample.planned === count) warmAt = Math.min(warmAt, elapsed());
    console.error(JSON.stringify({ ...sample, processes: usages[0].processes }));
  }

  clearInterval(timer);
  const askedAt = performance.now();
  await once(start(process.execPath, [EBB, 'status', '--nats', url], 'ignore'), 'exit');
  const statusMs = Math.round(performance.now() - askedAt);

  const steady = samples.filter(({ planned }) => planned === count);
  const thirds = [0, 1, 2].map((third) => steady.filter((_, at) => Math.floor((3 * at) / steady.length) === third));
  const medianMib = thirds.map((part) =>
    quantile(
      part.map(({ mib }) => mib),
      0.5,
    ),
  );
  const lags = [...clusters.values()].map(({ churn }) => churn.allLags);
  const result = {
    clusters: count,
    pods: pods.length,
    allPlannedAfterSeconds: Math.round(Math.max(...[...clusters.values()].map(({ readyAfter }) => readyAfter))),
    changes: sum(lags.map(({ length }) => length)),
    behindMs: { p50: quantile(lags.flat(), 0.5), p99: quantile(lags.flat(), 0.99), most: quantile(lags.flat(), 1) },
    worstClusterP99Ms: Math.max(...lags.map((own) => quantile(own, 0.99))),
    emptyNodeDecidedMs: {
      count: decisions.lags.length,
      open: emptySince.size,
      p50: quantile(decisions.lags, 0.5),
      most: quantile(decisions.lags, 1),
    },
    statusMs,
    otherDecisions: decisions.others,
    writesBesideLease: sum(all.map(({ mock }) => mock.writesBesideLease)),
    peakMib: Math.max(...samples.map(({ mib }) => mib)),
    medianMibByThird: medianMib,
    cores: (steady.at(-1)?.cpuSeconds - steady[0]?.cpuSeconds) / (steady.at(-1)?.second - steady[0]?.second),
    medianLoad: quantile(
      samples.map(({ load }) => load),
      0.5,
    ),
  };
  if (ebb.kill()) await once(ebb, 'exit');
  await bus.close();
  nats.kill();
  await scope.close();
  return result;
}
