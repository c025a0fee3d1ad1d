// The fifth selector. It proposes pods, and no nodes.
import { subjects } from '../../protocol/subjects.ts';
import { append } from '../../workers/rules/label-index.ts';
import type { Seat } from '../../workers/threads.ts';
import type { Replica } from '../runtime/replica.ts';
import type { SelectorOptions } from './selector.ts';

const LOOK_EVERY_MS = 15_000;
/** The executor moves one at a time, so more would only go stale. */
const MOST_PROPOSED = 20;
/** A workload that has to wait for its own pods must not fill the proposal. */
const MOST_OF_ONE = 4;

export async function selectMisplaced(replica: Replica, seat: Seat, { cluster, clock, bus, signal }: SelectorOptions) {
  for (; !signal.aborted; await clock.sleep(LOOK_EVERY_MS, signal)) {
    const isOn =
      replica.fresh && replica.state.policy.layers.some(({ settings }) => settings['deprovisioners.misplacement']);
    if (!isOn) continue;
    const { pods } = await seat.borrow((pool) =>
      pool.run('misplaced', replica.snapshot, { now: clock.now(), mode: 'live' }, {}),
    );
    const byOwner = new Map<string | undefined, string[]>();
    for (const { pod, to, held } of pods)
      if (to !== null && !held) append(byOwner, replica.state.pods.get(pod)?.shape.owner?.uid, pod);
    const movable = [...byOwner.values()].flatMap((keys) => keys.slice(0, MOST_OF_ONE));
    bus.publish(subjects.misplaced(cluster), { pods: movable.slice(0, MOST_PROPOSED) });
  }
}
