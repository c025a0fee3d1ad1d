// The loop that every selector runs: look when the cluster has changed, and say what it thinks until that changes.
import type { Deprovisioner, Proposal } from '../../protocol/command.ts';
import { subjects } from '../../protocol/subjects.ts';
import type { Search } from '../../workers/planner/search.ts';
import type { Pool } from '../../workers/pool.ts';
import type { ActorOptions } from '../runtime/clusters.ts';
import type { Replica } from '../runtime/replica.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';

export type Opinion = Omit<Proposal, 'from' | 'basedOn'>;
export type Select = (look: Search & { state: ClusterState }) => Promise<Opinion>;
export type SelectorOptions = Pick<ActorOptions, 'cluster' | 'clock' | 'bus' | 'signal'> & { pool: Pool };

export const NO_OPINION: Opinion = { commands: [], marks: [], eligible: 0, kept: [] };

/** A proposal lapses unless it is repeated. */
const REPEAT_MS = 5000;
/** Time alone opens budgets and ends waits, so even a quiet cluster is looked at this often. */
const LOOK_ANYWAY_MS = 15_000;
const LEAST_REST_MS = 250;
/** A selector rests this many times as long as it worked, so that none takes the pool from the others. */
const REST_FACTOR = 3;

export async function runSelector(
  from: Deprovisioner,
  select: Select,
  replica: Replica,
  { cluster, clock, bus, pool, signal }: SelectorOptions,
) {
  let last: { proposal: Proposal; at: number } | undefined;
  while (!signal.aborted) {
    const began = clock.now();
    const { epoch, revision, state } = replica;
    const isCurrent = () =>
      last?.proposal.basedOn.epoch === replica.epoch && last.proposal.basedOn.revision === replica.revision;
    if (replica.fresh && (!isCurrent() || began - last!.at >= LOOK_ANYWAY_MS)) {
      const wanted = state.policy.deprovisioners[from];
      const opinion = wanted
        ? await select({ pool, state, snapshot: replica.snapshot, situation: { now: began, mode: 'live' } })
        : NO_OPINION;
      last = { proposal: { from, basedOn: { epoch, revision }, ...opinion }, at: began };
    }
    if (replica.fresh && last) bus.publish(subjects.proposals(cluster), last.proposal);
    await clock.sleep(Math.max(LEAST_REST_MS, Math.min(REPEAT_MS, REST_FACTOR * (clock.now() - began))), signal);
    if (replica.fresh && !isCurrent()) continue;
    const woken = new AbortController();
    const until = AbortSignal.any([signal, woken.signal]);
    await Promise.race([replica.changed(until), clock.sleep(REPEAT_MS, until)]);
    woken.abort();
  }
}
