// The nodes to close to new pods: only Jobs hold them, and they would go if those had ended.
import { compareText } from '../../protocol/selectors.ts';
import { closedAt, isJobs, isOutwaited, waitsForJobs } from '../rules/controls/jobs.ts';
import { mustGo } from '../rules/reasons.ts';
import { amountOf } from '../rules/settings.ts';
import type { Tasks } from '../tasks.ts';
import { controlsOf } from '../world/controls.ts';
import { drain, forecaster } from '../world/drain.ts';
import { playInFlight } from '../world/in-flight.ts';
import { review } from '../world/review.ts';
import { Standing } from '../world/standing.ts';
import type { Host, World } from '../world/world.ts';

/** A node that Jobs keep coming to never settles until it is closed, so the waits do not count against it. */
const PASSES_OVER = [undefined, 'jobs', 'too-recent'];

export function closing(world: World): Tasks['closing']['output'] {
  const [{ scene }, { cluster }] = [controlsOf(world), world];
  const standing = new Standing(world, { overlooks: isJobs });
  const sinceOf = ({ machine }: Host) => closedAt(machine!.node!) ?? Infinity;
  const candidates = world.hosts.flatMap((host) => {
    const { machine, sim } = host;
    if (!machine?.node || !waitsForJobs(machine) || standing.veto(host) || isOutwaited(scene, machine)) return [];
    const hasJobs = sim.pods.some(({ fact, movable }) => movable && fact && isJobs(fact));
    const reasons = standing.reasons(host).map((one) => (hasJobs && one === 'empty' ? 'underutilized' : one));
    const reason = reasons.find((one) => PASSES_OVER.includes(standing.hold(host, one)?.code));
    // One whose Jobs have ended stays closed until it goes.
    return reason && (hasJobs || sinceOf(host) < Infinity) ? [{ host, reason, pods: sim.pods.length }] : [];
  });
  candidates.sort(
    (a, b) =>
      sinceOf(a.host) - sinceOf(b.host) ||
      Number(a.reason === 'underutilized') - Number(b.reason === 'underutilized') ||
      a.pods - b.pods ||
      compareText(a.host.sim.name, b.host.sim.name),
  );

  playInFlight(world, forecaster(world));
  const [sizes, closed] = [new Map<unknown, number>(), new Map<unknown, number>()];
  const count = (counts: Map<unknown, number>, pool: unknown) => counts.set(pool, (counts.get(pool) ?? 0) + 1);
  for (const { poolName, initialized } of world.machines) if (initialized) count(sizes, poolName);
  return candidates.flatMap(({ host, reason }) => {
    const { node, poolName, settings } = host.machine!;
    if ((closed.get(poolName) ?? 0) >= amountOf(settings['jobs.nodes'], sizes.get(poolName)!)) return [];
    // Unless there is room for its Jobs' pods too, the next Jobs would only have a new node launched for them.
    const [start, objectionTo] = [cluster.checkpoint(), review(world, host, reason)];
    const { landed, failed } = drain(world, host.sim, forecaster(world));
    if (failed.length > 0 || objectionTo(landed)) {
      cluster.rollback(start);
      if (!mustGo(reason)) return [];
      cluster.close(host.sim);
    }
    count(closed, poolName);
    return [{ uid: node!.uid, since: closedAt(node!) }];
  });
}
