import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { adopt, startFleet } from '../../deploy/lab/fleet.ts';
import { Lab } from '../../deploy/lab/lab.ts';
import { isDaemon } from '../../deploy/lab/objects.ts';
import { APP_NAMESPACE } from '../../deploy/lab/scenario/spec.ts';
import { inParallel } from '../../deploy/lab/wait.ts';
import { exceedsBudget } from './budget.ts';
import { PodScore } from './pod-score.ts';
import type { Contender, Result } from './result.ts';
import { Usage } from './usage.ts';
import type { Workload } from './workloads/index.ts';

/** All in seconds. The race ends after `seconds`, or once nothing has changed for `quiet`. */
export type Rules = { seconds: number; quiet: number; boot: number; podStart: number; podStop: number };
export type Observer = { sample(point: Result['curve'][number]): void; log(text: string): void };

/** Runs one contender on a lab of its own. Where KARPENTER_BIN is set, Karpenter provides the machines for both. */
export async function contest(
  contender: Contender,
  workload: Workload,
  rules: Rules,
  observer: Observer,
): Promise<Result> {
  const provider = process.env.KARPENTER_BIN ? 'karpenter' : 'simulated';
  const times = { bootMs: rules.boot * 1000, podStartMs: rules.podStart * 1000, podStopMs: rules.podStop * 1000 };
  const lab = await new Lab({ provider, catalog: workload.catalog, ...times }).start();
  let decider: ChildProcess | undefined;
  try {
    await lab.load(workload.objects);
    const pools = lab.world.pools.all();
    // Before Karpenter starts, or it would have a head start in ebb's run.
    if (contender === 'ebb') await adopt(lab);
    if (provider === 'karpenter') await lab.startKarpenter();
    decider = contender === 'ebb' ? startFleet(lab.scope, lab) : lab.karpenter!;
    const running = decider;
    const scores = await score(lab, workload, rules, {
      usage: new Usage(running.pid!),
      overBudget: () => exceedsBudget(pools, lab.world.nodes.all()),
      onSample(point) {
        lab.check();
        lab.scope.expectAlive(contender, running);
        observer.sample(point);
      },
    });
    const conditions = JSON.stringify({ workload: workload.title, provider, ...times });
    return { contender, title: workload.title, conditions, lowerBound: workload.lowerBound, ...scores };
  } finally {
    if (decider) observer.log(lab.scope.log(contender, Infinity));
    await lab.stop();
  }
}

type Probes = { usage: Usage; overBudget: () => boolean; onSample: Observer['sample'] };

async function score(lab: Lab, { scalings }: Workload, rules: Rules, { usage, overBudget, onSample }: Probes) {
  const { nodes, claims, pods } = lab.world;
  const began = Date.now();
  const elapsed = () => Math.round((Date.now() - began) / 100) / 10;
  const originals = new Set(claims.all().map(({ metadata }) => metadata.uid));
  const podScore = new PodScore(pods.all());
  const counts = { pods: pods.all().filter((pod) => !isDaemon(pod)).length, launched: 0, launchedThenRemoved: 0 };
  let [lastChangeAt, overBudgetSeconds, settled] = [0, 0, false];

  pods.listen((event) => {
    podScore.see(event);
    if (event.type === 'DELETED' && !isDaemon(event.object)) lastChangeAt = elapsed();
  });
  claims.listen(({ type, object }) => {
    if (type !== 'MODIFIED') lastChangeAt = elapsed();
    if (type === 'ADDED') counts.launched++;
    if (type === 'DELETED' && !originals.delete(object.metadata.uid)) counts.launchedThenRemoved++;
  });

  const curve: Result['curve'] = [];
  for (let second = 0; second <= rules.seconds && !settled; second++) {
    await sleep(Math.max(0, began + second * 1000 - Date.now()));
    curve.push({ at: elapsed(), cost: Number(lab.cost.toFixed(4)), nodes: nodes.size, evictions: podScore.evictions });
    onSample(curve.at(-1)!);
    if (overBudget()) overBudgetSeconds++;
    await inParallel(
      scalings.filter(({ at }) => at === second),
      ({ app: name, replicas }) =>
        lab.api.patch({ kind: 'ReplicaSet', metadata: { name, namespace: APP_NAMESPACE } }, { spec: { replicas } }),
    );
    if (second % 2 === 0) await usage.sample();
    settled = scalings.length === 0 && elapsed() - lastChangeAt >= rules.quiet;
  }
  const harm = podScore.finish(Date.now());
  return {
    ...counts,
    ...harm,
    ...usage.totals,
    originalsLeft: originals.size,
    overBudgetSeconds,
    settled,
    lastChangeAt,
    curve,
  };
}
