// `npm start`: one ebb fleet at work on two wasteful lab clusters.
import { setTimeout as sleep } from 'node:timers/promises';
import { connectBus } from '../../../actors/runtime/bus.ts';
import { createLog } from '../../../actors/runtime/log.ts';
import { startPrivateNats } from '../../../actors/runtime/private-nats.ts';
import { Failure } from '../../../protocol/errors.ts';
import { RECORD } from '../../../protocol/names.ts';
import { EVERY_CLUSTER, subjects } from '../../../protocol/subjects.ts';
import { adopt, startFleet } from '../fleet.ts';
import { kubeconfigText } from '../kubeconfig.ts';
import { Lab } from '../lab.ts';
import { runMain } from '../main.ts';
import { holds, isDaemon } from '../objects.ts';
import { program } from '../programs.ts';
import { render } from '../scenario/render.ts';
import type { ClusterSpec } from '../scenario/spec.ts';
import { Scope } from '../scope.ts';
import { CATALOG, CLUSTERS, OLD_AGE_MS } from './clusters.ts';
import { Display } from './display.ts';

const LIMIT_MS = 160_000;
const QUIET_MS = 8000;
const TIMES = { bootMs: 5000, podStartMs: 2000, podStopMs: 500 };

async function populate(lab: Lab, cluster: ClusterSpec): Promise<void> {
  await lab.load(render(cluster));
  for (const { name, expireAfter } of cluster.nodes) if (expireAfter) await lab.backdate(name, OLD_AGE_MS);
}

/** No node is leaving or has yet to expire, and every workload is Ready. */
const isAtRest = ({ world: { claims, nodes, pods } }: Lab) =>
  claims.all().every((claim) => claim.spec.expireAfter === 'Never' && !claim.metadata.deletionTimestamp) &&
  nodes.all().every(({ metadata }) => !metadata.annotations?.[RECORD]) &&
  pods.all().every((pod) => isDaemon(pod) || holds(pod, 'Ready'));

/** Feeds the display from ebb's JSON subjects, which any NATS client can read. */
async function follow(url: string, display: Display, signal: AbortSignal) {
  const bus = await connectBus({ url });
  const feed = async <Body>(messages: AsyncIterable<Body>, show: (body: Body) => void) => {
    for await (const body of messages) show(body);
  };
  void feed(bus.subscribe(subjects.decisions(EVERY_CLUSTER), { signal }), (body) => display.decision(body));
  void feed(bus.subscribe(subjects.progress(EVERY_CLUSTER), { signal }), (body) => display.progress(body));
  await bus.flush();
  return bus;
}

async function demonstrate(scope: Scope, labs: Lab[], natsUrl: string): Promise<void> {
  const deadline = Date.now() + LIMIT_MS;
  const names = Object.keys(CLUSTERS);
  console.log(`Starting two Kubernetes control planes with simulated machines: ${names.join(' and ')}.`);
  await Promise.all(labs.map((lab) => lab.start()));
  await Promise.all(Object.values(CLUSTERS).map((cluster, index) => populate(labs[index]!, cluster)));

  const args = names.flatMap((name) => ['--context', name]);
  const kubeconfig = scope.write('kubeconfig', kubeconfigText(...labs.map((lab) => lab.plane.access)));
  console.log(`Look inside with: ${program('kubectl')} --kubeconfig ${kubeconfig} get nodes\n`);
  console.log(`$ ebb adopt POOL   # for ${labs[0]!.world.pools.keys().join(' and ')}, in each cluster`);
  await Promise.all(labs.map(adopt));
  for (const lab of labs) if (lab.usesKarpenter) await lab.startKarpenter();
  console.log(`$ ebb run ${args.join(' ')} --catalog catalog.json\n`);

  const display = new Display(labs);
  const done = new AbortController();
  const bus = await follow(natsUrl, display, done.signal);
  try {
    const fleet = startFleet(scope, { kubeconfig, catalogFile: labs[0]!.catalogFile, natsUrl, args });
    for (let busyAt = Date.now(); Date.now() < Math.min(deadline, busyAt + QUIET_MS); await sleep(200)) {
      scope.expectAlive('ebb', fleet);
      for (const lab of labs) lab.check();
      if (!labs.every(isAtRest)) busyAt = Date.now();
    }
  } finally {
    done.abort();
    await bus.close();
  }

  console.log(`\n${display.summary()}`);
  if (display.unseen.length > 0) {
    throw new Failure(`ebb removed no ${display.unseen.join(' or ')} node. The end of its log:\n${scope.log('ebb')}`);
  }
  console.log('Next, see what it would do for your own cluster. This only reads: npx ebb plan');
}

await runMain(async () => {
  // A first run downloads the programs, which is not part of the three minutes.
  const natsServer = program('nats-server');
  program('kube-apiserver');
  const scope = new Scope();
  const nats = await startPrivateNats(natsServer, scope.folder, createLog({ level: 'error', format: 'text' }));
  const provider = process.env.KARPENTER_BIN ? 'karpenter' : 'simulated';
  const labs = Object.keys(CLUSTERS).map((name) => new Lab({ name, provider, catalog: CATALOG, ...TIMES }));
  try {
    await demonstrate(scope, labs, nats.url);
  } finally {
    await Promise.all([nats.stop(), scope.close(), ...labs.map((lab) => lab.stop())]);
  }
});
