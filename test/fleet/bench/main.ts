// usage: npm run fleet:bench -- [--clusters 100] [--nodes 200] [--seconds 1800]   See docs/fleet.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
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
import { catalog, scenario } from './scenario.ts';

const CHANGE_EVERY_MS = 200;
const SAMPLE_EVERY_MS = 10_000;
/** In turn, so that each of 100 clusters has one in 30 minutes. */
const EMPTY_NODE_EVERY_MS = 18_000;
const TARGET = { p99Ms: 2000, mib: 2048, growth: 1.05 };

const defaults = { clusters: '100', nodes: '200', seconds: '1800' };
const options = Object.fromEntries(
  Object.entries(defaults).map(([key, value]) => [key, { type: 'string', default: value }]),
);
const [count, nodes, seconds] = ['clusters', 'nodes', 'seconds'].map((key) =>
  Number(parseArgs({ options }).values[key]),
);

const scope = new Scope();
const { objects, emptyNode } = scenario(nodes);
const pods = objects.filter(([plural]) => plural === 'pods').map(([, pod]) => pod);
const movable = pods.filter(({ metadata }) => metadata.namespace !== 'kube-system');
const clusters = new Map(
  Array.from({ length: count }, (_, index) => {
    const mock = new MockCluster(objects);
    return [`c${index}`, { mock, churn: new Churn(mock, movable, new Random(`churn ${index}`)), ready: false }];
  }),
);

async function serveClusters(): Promise<string> {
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

const [port] = await freePorts(1);
const url = `nats://127.0.0.1:${port}`;
const nats = start(program('nats-server'), ['-a', '127.0.0.1', '-p', `${port}`, '-js', '-sd', scope.folder], 'ignore');
const bus = await waitFor('NATS', () => connectBus({ url }).catch(() => undefined));
const each = async (subject, handle) => {
  for await (const body of bus.subscribe(subject, { signal: new AbortController().signal })) handle(body);
};
const emptySince = new Map<string, number>();
const decisions = { lags: [] as number[], others: 0 };
for (const [name, cluster] of clusters) {
  void each(subjects.snapshot(name), (update) => cluster.churn.sawUpdate(update));
  void each(subjects.standing(name), (standing) => ((cluster.ready = true), cluster.churn.sawStanding(standing)));
}
void each(subjects.decisions(EVERY_CLUSTER), ({ nodes: [node] }) => {
  if (emptySince.has(node)) decisions.lags.push(performance.now() - emptySince.get(node));
  else decisions.others++;
  emptySince.delete(node);
});

const flags = [
  '--kubeconfig-dir',
  await serveClusters(),
  '--catalog',
  scope.write('catalog.json', JSON.stringify(catalog)),
];
const ebb = start(process.execPath, [EBB, 'run', '--nats', url, '--log-level', 'warn', ...flags], 'inherit');
const usages = [new Usage(ebb.pid), new Usage(nats.pid)];
const startedAt = performance.now();
const elapsed = () => (performance.now() - startedAt) / 1000;

// Changes begin once every cluster has its first plan, and are spread evenly over time.
let warm = false;
[...clusters.values()].forEach((cluster, index) => {
  const begin = () => setInterval(() => warm && cluster.churn.change(), CHANGE_EVERY_MS);
  setTimeout(begin, (index * CHANGE_EVERY_MS) / count);
});
let turn = 0;
setInterval(() => {
  if (!warm) return;
  const name = `empty-${turn}`;
  emptySince.set(name, performance.now());
  for (const [plural, object] of emptyNode(name)) clusters.get(`c${turn % count}`).mock.put(plural, object);
  turn++;
}, EMPTY_NODE_EVERY_MS);

const quantile = (values: number[], share: number) =>
  Math.round(values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const samples = [];
while (elapsed() < seconds && ebb.exitCode === null) {
  await sleep(SAMPLE_EVERY_MS);
  await Promise.all(usages.map((usage) => usage.sample()));
  const sample = {
    second: Math.round(elapsed()),
    planned: [...clusters.values()].filter(({ ready }) => ready).length,
    mib: sum(usages.map((usage) => usage.nowMib)),
    cpuSeconds: sum(usages.map(({ totals }) => totals.cpuSeconds)),
    load: Number(loadavg()[0].toFixed(1)),
  };
  samples.push(sample);
  warm = sample.planned === count;
  console.error(JSON.stringify({ ...sample, processes: usages[0].processes }));
}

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
  nodes,
  pods: pods.length,
  allPlannedAfterSeconds: steady[0]?.second,
  changes: sum(lags.map(({ length }) => length)),
  behindMs: { p50: quantile(lags.flat(), 0.5), p99: quantile(lags.flat(), 0.99), most: quantile(lags.flat(), 1) },
  worstClusterP99Ms: Math.max(...lags.map((own) => quantile(own, 0.99))),
  emptyNodeDecidedMs: {
    count: decisions.lags.length,
    open: emptySince.size,
    p50: quantile(decisions.lags, 0.5),
    most: quantile(decisions.lags, 1),
  },
  otherDecisions: decisions.others,
  peakMib: Math.max(...samples.map(({ mib }) => mib)),
  medianMibByThird: medianMib,
  cores: (steady.at(-1)?.cpuSeconds - steady[0]?.cpuSeconds) / (steady.at(-1)?.second - steady[0]?.second),
  medianLoad: quantile(
    samples.map(({ load }) => load),
    0.5,
  ),
};
console.log(JSON.stringify(result, null, 2));
if (ebb.kill()) await once(ebb, 'exit');
await scope.close();
const met =
  result.worstClusterP99Ms <= TARGET.p99Ms &&
  result.peakMib < TARGET.mib &&
  medianMib[2] <= TARGET.growth * medianMib[1];
process.exit(met ? 0 : 1);
