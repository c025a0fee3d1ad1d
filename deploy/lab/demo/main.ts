// `npm start`: one ebb fleet at work on two wasteful lab clusters.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { createLog } from '../../../actors/runtime/log.ts';
import { startPrivateNats } from '../../../actors/runtime/private-nats.ts';
import { Reason } from '../../../protocol/command.ts';
import { Failure } from '../../../protocol/errors.ts';
import { RECORD } from '../../../protocol/names.ts';
import { adopt, EBB, startFleet } from '../fleet.ts';
import { kubeconfigText } from '../kubeconfig.ts';
import { Lab } from '../lab.ts';
import { runMain } from '../main.ts';
import { holds, isDaemon } from '../objects.ts';
import { program } from '../programs.ts';
import { render } from '../scenario/render.ts';
import type { ClusterSpec } from '../scenario/spec.ts';
import { Scope } from '../scope.ts';
import { waitFor } from '../wait.ts';
import { CATALOG, CLUSTERS, OLD_AGE_MS } from './clusters.ts';
import { figuresOf, removedByReason, summary } from './summary.ts';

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

/** `ebb top` on a terminal, and otherwise `ebb events`. It stays in our process group, to hear of a new window size. */
function startViewer(natsUrl: string) {
  const args = process.stdin.isTTY && process.stdout.isTTY ? ['top'] : ['events', '--follow'];
  console.log(`$ ebb ${args.join(' ')}`);
  const child = spawn(process.execPath, [EBB, ...args], {
    stdio: 'inherit',
    env: { ...process.env, EBB_NATS: natsUrl },
  });
  const exited = once(child, 'exit');
  process.once('exit', () => child.kill());
  return {
    wasLeft: () => child.exitCode === 0,
    async stop() {
      child.kill();
      await exited;
    },
  };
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
  console.log(`$ ebb run ${args.join(' ')} --catalog catalog.json`);

  const before = labs.map(figuresOf);
  const fleet = startFleet(scope, { kubeconfig, catalogFile: labs[0]!.catalogFile, natsUrl, args });
  await waitFor('ebb to start', () => {
    scope.expectAlive('ebb', fleet);
    return /running/.test(scope.log('ebb', 200));
  });
  const viewer = startViewer(natsUrl);
  try {
    for (let busyAt = Date.now(); Date.now() < Math.min(deadline, busyAt + QUIET_MS); await sleep(200)) {
      if (viewer.wasLeft()) return;
      scope.expectAlive('ebb', fleet);
      for (const lab of labs) lab.check();
      if (!labs.every(isAtRest)) busyAt = Date.now();
    }
  } finally {
    await viewer.stop();
  }

  const removed = await removedByReason(natsUrl);
  console.log(`\n${summary(before, labs.map(figuresOf), removed)}`);
  const unseen = Reason.options.filter((reason) => removed[reason] === 0);
  if (unseen.length > 0) {
    throw new Failure(`ebb removed no ${unseen.join(' or ')} node. The end of its log:\n${scope.log('ebb')}`);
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
