// Plans the end state, and keeps to it until the cluster makes it clearly second best.
import { MARK_TAINT } from '../../protocol/names.ts';
import { isClearlyBetter, searchAfresh, searchOnward } from '../../workers/planner/search.ts';
import type { Select } from './selector.ts';

/** An end state still counts as chosen for this long after it is reached, so that its pods are not moved again for little. */
const SETTLES_MS = 3_600_000;
/** Until then a wholly new one is looked for this often. */
const SECOND_THOUGHTS_MS = 30_000;

export function selectConsolidation(): Select {
  let [searchedAt, underWayAt] = [-Infinity, -Infinity];
  return async ({ state, ...search }) => {
    const { pool, snapshot, situation } = search;
    const nodes = [...state.tables.nodes.values()];
    if (nodes.some(({ taints, record }) => record ?? taints.some(({ key }) => key === MARK_TAINT)))
      underWayAt = situation.now;
    let best = situation.now - underWayAt < SETTLES_MS ? await searchOnward(search) : undefined;
    if (!best || situation.now - searchedAt >= SECOND_THOUGHTS_MS) {
      const fresh = await searchAfresh(search);
      if (!best || isClearlyBetter(fresh.outcome, best.outcome)) best = fresh;
      searchedAt = situation.now;
    }
    return pool.run('propose', snapshot, situation, { strategy: best.strategy });
  };
}
