// The loop that every selector runs: look when the cluster has changed, and say what it thinks until it looks again.
import type { ClusterState } from '../../protocol/cluster/state.ts';
import type { Deprovisioner, Proposal } from '../../protocol/command.ts';
import { subjects } from '../../protocol/subjects.ts';
import type { Search } from '../../workers/planner/search.ts';
import type { Pool } from '../../workers/pool.ts';
import type { ActorOptions } from '../runtime/clusters.ts';
import { every } from '../runtime/every.ts';
import type { Replica } from '../runtime/replica.ts';
import { scoped } from '../runtime/scope.ts';

export type Opinion = Omit<Proposal, 'from' | 'basedOn'>;
export type Select = (look: Search & { state: ClusterState }) => Promise<Opinion>;
export type SelectorOptions = Pick<ActorOptions, 'cluster' | 'clock' | 'bus' | 'log' | 'signal'> & { pool: Pool };

export const NO_OPINION: Opinion = { commands: [], marks: [], eligible: 0, kept: [] };

/** A proposal lapses unless it is repeated. */
const REPEAT_MS = 5000;
/** Time alone opens budgets and ends waits, so even a quiet cluster is looked at this often. */
const LOOK_ANYWAY_MS = 15_000;
/** A selector rests for `factor` times as long as it worked, so that none takes the pool from the others. */
const REST = { factor: 10, leastMs: 500, mostMs: 10_000 };

export async function runSelector(
  from: Deprovisioner,
  select: Select,
  replica: Replica,
  options: SelectorOptions,
): Promise<void> {
  const { cluster, clock, bus, pool, signal } = options;
  let proposal: Proposal | undefined;
  const publish = () => replica.fresh && proposal && bus.publish(subjects.proposals(cluster), proposal);

  async function look(): Promise<void> {
    const [{ epoch, revision, state }, now] = [replica, clock.now()];
    const wanted = state.policy.deprovisioners[from];
    const opinion = wanted
      ? await select({ pool, state, snapshot: replica.snapshot, situation: { now, mode: 'live' } })
      : NO_OPINION;
    // The first look also warms the workers up, which says nothing about what the next will cost.
    const workedMs = proposal ? clock.now() - now : 0;
    proposal = { from, basedOn: { epoch, revision }, ...opinion };
    publish();
    await clock.sleep(Math.min(REST.mostMs, Math.max(REST.leastMs, REST.factor * workedMs)), signal);
  }

  const hasSeenAll = () => proposal?.basedOn.epoch === replica.epoch && proposal.basedOn.revision === replica.revision;
  await scoped(async (alive) => {
    void every(REPEAT_MS, clock, alive, publish);
    while (!signal.aborted) {
      if (replica.fresh) await look();
      if (replica.fresh && !hasSeenAll()) continue;
      await scoped((waiting) => Promise.race([replica.changed(waiting), clock.sleep(LOOK_ANYWAY_MS, waiting)]), signal);
    }
  }, signal);
}
