// `ebb release`, run by somebody who tries again until it works.
import { nodeEditor } from '../../actors/executor/api.ts';
import { karpenter } from '../../actors/executor/karpenter.ts';
import { releasePool } from '../../actors/executor/release.ts';
import { leftovers } from './checks/finished.ts';
import { namedInEbb } from './cluster/pools.ts';
import { Process } from './fleet/process.ts';

/** Longer than a call that was sent takes to land. */
const LANDED_MS = 6000;

export async function release(simulation) {
  const { fleet, store, note } = simulation;
  const process = new Process('release', 'release', simulation.clock);
  const [{ clock }, kube] = [process, fleet.api.clientOf(process)];
  const hands = { kube, clock, provider: karpenter(kube), editNode: nodeEditor(kube) };
  const pool = namedInEbb(store, 'default');
  const job = {
    hands,
    pool,
    namespace: 'kube-system',
    policy: fleet.policy,
    dryRun: false,
    say: (line) => note(`release: ${line}`),
  };
  simulation.busy++;
  while (await releasePool(job).catch((error) => (job.say(error.message), true))) await clock.sleep(LANDED_MS);
  simulation.busy--;
}

/** Guarantee 7 with no successor. */
export function abandon(simulation) {
  const { fleet, clock, store, uphold } = simulation;
  if (fleet.halted) return;
  fleet.halt();
  clock.after(LANDED_MS, async () => {
    await release(simulation);
    const [left] = leftovers(store);
    uphold(7, !left, `after a release, ${left}`);
  });
}
