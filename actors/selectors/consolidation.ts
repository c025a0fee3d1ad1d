// Plans the end state, and keeps to it until the cluster makes it clearly second best.
import { MARK_TAINT } from '../../protocol/names.ts';
import { isClearlyBetter, searchAfresh, searchOnward } from '../../workers/planner/search.ts';
import type { Select } from './selector.ts';

/** While a plan is under way, a wholly new one is looked for this often. */
const SECOND_THOUGHTS_MS = 60_000;

export function selectConsolidation(): Select {
  let searchedAt = -Infinity;
  return async ({ state, ...search }) => {
    const { pool, snapshot, situation } = search;
    const underWay = [...state.tables.nodes.values()].some(
      ({ taints, record }) => record ?? taints.some(({ key }) => key === MARK_TAINT),
    );
    let best = underWay ? await searchOnward(search) : undefined;
    if (!best || situation.now - searchedAt >= SECOND_THOUGHTS_MS) {
      const fresh = await searchAfresh(search);
      if (!best || isClearlyBetter(fresh.outcome, best.outcome)) best = fresh;
      searchedAt = situation.now;
    }
    return pool.run('propose', snapshot, situation, { strategy: best.strategy });
  };
}
