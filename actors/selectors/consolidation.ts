// Plans the end state, and keeps to it until the cluster makes it clearly second best.
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { MARK_TAINT } from '../../protocol/names.ts';
import { isClearlyBetter, searchAfresh, searchOnward, type EndState } from '../../workers/planner/search.ts';
import { machinesOf } from '../../workers/rules/machines.ts';
import type { Log } from '../runtime/log.ts';
import { LoadHistory } from './load-history.ts';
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

/** For each `perCaution` that the load has swung, launches have to save as much again. At `endsPlan` the end state is dropped. */
const SWING = { perCaution: 0.015, endsPlan: 0.1 };

export function selectConsolidation(log?: Log): Select {
  const history = new LoadHistory();
  let chosen: EndState | undefined;
  let [searchedAt, underWayAt, wasSteady] = [-Infinity, -Infinity, true];
  return async ({ state, ...search }) => {
    const { pool, snapshot, situation } = search;
    const swing = history.swing(state, situation.now);
    const steady = swing < SWING.endsPlan;
    chosen ??= { doomed: markedToGo(state), buys: true };
    if (chosen.doomed.length > 0) underWayAt = situation.now;
    if (!steady && (wasSteady || chosen.doomed.length === 0)) underWayAt = -Infinity;
    wasSteady = steady;

    let best = situation.now - underWayAt < SETTLES_MS ? await searchOnward(search, chosen) : undefined;
    let { buys } = chosen;
    if (
      !best ||
      situation.now - searchedAt >= SECOND_THOUGHTS_MS.least + SECOND_THOUGHTS_MS.perNodeToGo * chosen.doomed.length
    ) {
      const fresh = await searchAfresh(search, 1 + Math.floor(swing / SWING.perCaution));
      if (!best || isClearlyBetter(fresh.outcome, best.outcome))
        [best, buys] = [fresh, steady || fresh.outcome.bought > 0];
      searchedAt = situation.now;
    }
    const { doomed, ...opinion } = await pool.run('propose', snapshot, situation, { strategy: best.strategy });
    log?.debug({ ...best.outcome, afresh: best.strategy.doomed.length === 0, steady, toGo: doomed.length }, 'planned');
    chosen = { doomed, buys };
    return opinion;
  };
}
