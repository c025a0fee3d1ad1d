// The loop that every selector runs: look when the cluster has changed, and say what it thinks until it looks again.
import type { ClusterState } from '../../protocol/cluster/state.ts';
import type { Deprovisioner, Proposal } from '../../protocol/command.ts';
import { subjects } from '../../protocol/subjects.ts';
import type { Search } from '../../workers/planner/search.ts';
import type { Pool } from '../../workers/pool.ts';
import type { Seat } from '../../workers/threads.ts';
import type { ActorOptions } from '../runtime/clusters.ts';
import { every } from '../runtime/every.ts';
import type { Replica } from '../runtime/replica.ts';
import { scoped } from '../runtime/scope.ts';
import { isSameGist, type Gist, type Gists } from './gist.ts';

export type Opinion = Omit<Proposal, 'from' | 'basedOn'>;
export type Select = (look: Search & { state: ClusterState }) => Promise<Opinion>;
export type SelectorOptions = Pick<ActorOptions, 'cluster' | 'clock' | 'bus' | 'log' | 'signal'>;

/** What a cluster's selectors share. `opinions` has the gist that each one's proposal was made on. */
export type Outlook = { replica: Replica; gists: Gists; opinions: Map<Deprovisioner, Gist> };

export const NO_OPINION: Opinion = { commands: [], marks: [], eligible: 0, kept: [] };

/** A proposal lapses unless it is repeated. */
const REPEAT_MS = 5000;
/** Time alone opens budgets and ends waits, so even a quiet cluster is looked at this often. */
const LOOK_ANYWAY_MS = 15_000;
/** A selector rests for `factor` times as long as it worked, so that none takes the pool from the others. */
const REST = { factor: 10, leastMs: 500, mostMs: 10_000 };
/**
 * While the gist stays the same, a selector waits for `factor` times its work for each other cluster, so that all of
 * them together keep only part of a thread busy. Time spent waiting counts as rest, up to `creditMs`.
 */
const UNCHANGED = { factor: 5, leastWorkMs: 20, mostMs: 15 * 60_000, creditMs: 30_000, checkEveryMs: 400 };
/** A smaller cluster gains less from a second thread than it costs to load it there. */
const WIDE_FROM_NODES = 1000;

export async function runSelector(
  { from, select, seat }: { from: Deprovisioner; select: Select; seat: Seat },
  { replica, gists, opinions }: Outlook,
  { cluster, clock, bus, signal }: SelectorOptions,
): Promise<void> {
  let proposal: Proposal | undefined;
  const publish = () => replica.fresh && proposal && bus.publish(subjects.proposals(cluster), proposal);

  /** Resolves to how long it took. */
  async function look(pool: Pool): Promise<number> {
    if (signal.aborted || !replica.fresh) return 0;
    const [gist, { state }, now] = [gists.read(), replica, clock.now()];
    const wanted = state.policy.deprovisioners[from];
    const opinion = wanted
      ? await select({ pool, state, snapshot: replica.snapshot, situation: { now, mode: 'live' } })
      : NO_OPINION;
    proposal = { from, basedOn: { epoch: gist.epoch, revision: gist.revision }, ...opinion };
    opinions.set(from, gist);
    publish();
    return clock.now() - now;
  }

  const stands = () => opinions.has(from) && isSameGist(opinions.get(from)!, gists.recent);

  /** Resolves to the time that it waited. */
  async function waitWhileUnchanged(workedMs: number): Promise<number> {
    const share = UNCHANGED.factor * seat.rivals * Math.max(UNCHANGED.leastWorkMs, workedMs);
    if (share === 0) return 0;
    const since = clock.now();
    const until = since + Math.min(UNCHANGED.mostMs, share) * (0.5 + clock.jitter());
    while (!signal.aborted && clock.now() < until && stands()) await clock.sleep(UNCHANGED.checkEveryMs, signal);
    return clock.now() - since;
  }

  const hasSeenAll = () => proposal?.basedOn.epoch === replica.epoch && proposal.basedOn.revision === replica.revision;
  await scoped(async (alive) => {
    void every(REPEAT_MS, clock, alive, publish);
    for (let creditMs = 0; !signal.aborted;) {
      if (replica.fresh) {
        // The first look also warms the workers up, which says nothing about what the next will cost.
        const first = !proposal;
        const wide = replica.state.tables.nodes.size >= WIDE_FROM_NODES;
        const workedMs = await seat.borrow(look, { wide, background: seat.rivals > 0 && stands() });
        const restMs = first ? 0 : Math.min(REST.mostMs, REST.factor * workedMs);
        await clock.sleep(Math.max(REST.leastMs, restMs - creditMs), signal);
        creditMs = Math.min(UNCHANGED.creditMs, Math.max(0, creditMs - restMs) + (await waitWhileUnchanged(workedMs)));
      }
      if (replica.fresh && !hasSeenAll()) continue;
      await scoped((waiting) => Promise.race([replica.changed(waiting), clock.sleep(LOOK_ANYWAY_MS, waiting)]), signal);
    }
  }, signal);
}
