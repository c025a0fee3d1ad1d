// The fifth selector. It proposes pods, and no nodes.
import { subjects } from '../../protocol/subjects.ts';
import type { Seat } from '../../workers/threads.ts';
import type { Replica } from '../runtime/replica.ts';
import type { SelectorOptions } from './selector.ts';

const LOOK_EVERY_MS = 15_000;
/** The executor moves one at a time, so more would only go stale. */
const MOST_PROPOSED = 20;

export async function selectMisplaced(replica: Replica, seat: Seat, { cluster, clock, bus, signal }: SelectorOptions) {
  for (; !signal.aborted; await clock.sleep(LOOK_EVERY_MS, signal)) {
    const isOn =
      replica.fresh && replica.state.policy.layers.some(({ settings }) => settings['deprovisioners.misplacement']);
    if (!isOn) continue;
    const { pods } = await seat.borrow((pool) =>
      pool.run('misplaced', replica.snapshot, { now: clock.now(), mode: 'live' }, {}),
    );
    const movable = pods.filter(({ to, held }) => to !== null && !held).map(({ pod }) => pod);
    bus.publish(subjects.misplaced(cluster), { pods: movable.slice(0, MOST_PROPOSED) });
  }
}
