// Plans the end state, and keeps to it until the cluster makes it clearly second best.
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { MARK_TAINT } from '../../protocol/names.ts';
import { isClearlyBetter, searchAfresh, searchOnward } from '../../workers/planner/search.ts';
import { machinesOf } from '../../workers/rules/machines.ts';
import type { Log } from '../runtime/log.ts';
import type { Select } from './selector.ts';

/** An end state still counts as chosen for this long after it is reached, so that pods are not moved again for little. */
const SETTLES_MS = 3_600_000;
/** Until then a wholly new one is looked for this often: less so while there is much to do, since that search is long. */
const SECOND_THOUGHTS_MS = { least: 30_000, perNodeToGo: 250 };

/** All that a predecessor leaves of its end state. */
const markedToGo = (state: ClusterState) =>
  machinesOf(state)
    .filter(({ node, claim }) => !claim?.command && node?.taints.some(({ key }) => key === MARK_TAINT))
    .map(({ name }) => name);

export function selectConsolidation(log?: Log): Select {
  let doomed: string[] | undefined;
  let [searchedAt, underWayAt] = [-Infinity, -Infinity];
  return async ({ state, ...search }) => {
    const { pool, snapshot, situation } = search;
    doomed ??= markedToGo(state);
    if (doomed.length > 0) underWayAt = situation.now;
    let best = situation.now - underWayAt < SETTLES_MS ? await searchOnward(search, doomed) : undefined;
    if (
      !best ||
      situation.now - searchedAt >= SECOND_THOUGHTS_MS.least + SECOND_THOUGHTS_MS.perNodeToGo * doomed.length
    ) {
      const fresh = await searchAfresh(search);
      if (!best || isClearlyBetter(fresh.outcome, best.outcome)) best = fresh;
      searchedAt = situation.now;
    }
    const { doomed: toGo, ...opinion } = await pool.run('propose', snapshot, situation, { strategy: best.strategy });
    log?.debug({ ...best.outcome, afresh: best.strategy.doomed.length === 0, toGo: toGo.length }, 'planned');
    doomed = toGo;
    return opinion;
  };
}
