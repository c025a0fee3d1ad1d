// usage: npm run soak [-- NODES]   A whole scale-in on the lab, with `kill -9` of one of ebb's processes every 20 s.
import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { adopt, startFleet } from '../../deploy/lab/fleet.ts';
import { Lab } from '../../deploy/lab/lab.ts';
import { runMain } from '../../deploy/lab/main.ts';
import { isDaemon } from '../../deploy/lab/objects.ts';
import { BadInput, Failure } from '../../protocol/errors.ts';
import { isReplacement, isTouched } from '../e2e/support.ts';
import { exceedsBudget } from './budget.ts';
import { PodScore } from './pod-score.ts';
import { generate } from './workloads/index.ts';

/** In seconds. The work is finished once nothing has been left over, and no claim has changed, for `QUIET`. */
const [KILL_EVERY, QUIET, LONGEST] = [20, 60, 1800];
const TIMES = { bootMs: 30_000, podStartMs: 2000, podStopMs: 1000 };

/** A role's process or the NATS server. */
function killChildOf({ pid }) {
  const children = execFileSync('pgrep', ['-P', `${pid}`], { encoding: 'utf8' }).match(/\d+/g);
  process.kill(Number(children[randomInt(children.length)]), 'SIGKILL');
}

const leftovers = ({ nodes, claims, podsOn }) => [
  ...nodes.all().filter((node) => isTouched(node) || podsOn(node.metadata.name).every(isDaemon)),
  ...claims.all().filter(isReplacement),
];

async function soak(lab) {
  const { world, scope, api } = lab;
  const pools = world.pools.all();
  await adopt(lab);
  const [fleet, podScore, began] = [startFleet(scope, lab), new PodScore(world.pods.all()), Date.now()];
  const score = { kills: 0, costBefore: lab.cost, secondsOverBudget: 0, secondsUnderPdb: 0 };
  let [second, busyAt] = [0, 0];
  world.pods.listen((event) => podScore.see(event));
  world.claims.listen(({ type }) => type !== 'MODIFIED' && (busyAt = second));

  while (second - busyAt < QUIET && second < LONGEST) {
    await sleep(Math.max(0, began + ++second * 1000 - Date.now()));
    lab.check();
    scope.expectAlive('ebb', fleet);
    const pdbs = await api.list('PodDisruptionBudget');
    if (pdbs.some(({ status }) => status.currentHealthy < status.desiredHealthy)) score.secondsUnderPdb++;
    if (exceedsBudget(pools, world.nodes.all())) score.secondsOverBudget++;
    if (leftovers(world).length > 0) busyAt = second;
    if (second % KILL_EVERY > 0) continue;
    killChildOf(fleet);
    score.kills++;
    console.error(
      `${second} s: $${lab.cost.toFixed(2)} an hour, ${world.nodes.size} nodes, ${podScore.evictions} evictions`,
    );
  }
  const harm = podScore.finish(Date.now());
  return { ...score, ...harm, costAfter: lab.cost, lastBusyAt: busyAt, finished: second - busyAt >= QUIET };
}

await runMain(async () => {
  const nodes = Number(process.argv[2] ?? 200);
  if (!Number.isInteger(nodes) || nodes < 3) throw new BadInput('Give a whole number of nodes, from 3 up.');
  const { catalog, objects } = generate('scale-in', { nodes, seed: 1, seconds: LONGEST });
  const lab = await new Lab({ provider: 'simulated', catalog, ...TIMES }).start();
  try {
    await lab.load(objects);
    const result = await soak(lab);
    console.log(result);
    const { finished, strandedPods, outages, secondsOverBudget, secondsUnderPdb } = result;
    if (!finished || strandedPods + outages + secondsOverBudget + secondsUnderPdb > 0)
      throw new Failure(`A guarantee was broken. ebb's log ends:\n${lab.scope.log('ebb')}`);
  } finally {
    await lab.stop();
  }
});
