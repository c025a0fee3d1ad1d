// Plans the end state, and keeps to it until the cluster makes it clearly second best.
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { hashOf } from '../../protocol/hash.ts';
import { MARK_TAINT } from '../../protocol/names.ts';
import { isClearlyBetter, searchAfresh, waysOnward } from '../../workers/planner/search.ts';
import type { Strategy } from '../../workers/planner/strategy.ts';
import { machinesOf } from '../../workers/rules/machines.ts';
import type { Log } from '../runtime/log.ts';
import { LoadHistory } from './load-history.ts';
import { SecondThoughts } from './second-thoughts.ts';
import type { Select } from './selector.ts';

/** An end state still counts as chosen for this long after it is reached, so that pods are not moved again for little. */
const SETTLES_MS = 3_600_000;
/** For each `perCaution` that the load has swung, launches have to save as much again. At `endsPlan` the end state is dropped. */
const SWING = { perCaution: 0.015, endsPlan: 0.1 };

/** `underWayAt` is when it last had nodes to go, and `steady` whether the load was steady then. */
type EndState = { doomed: string[]; strategy?: Strategy; underWayAt: number; steady: boolean };

/** Its marks are all that a predecessor leaves of its end state. */
function inherited(state: ClusterState, now: number): EndState | undefined {
  const doomed = machinesOf(state)
    .filter(({ node, claim }) => !claim?.command && node?.taints.some(({ key }) => key === MARK_TAINT))
    .map(({ name }) => name);
  return doomed.length > 0 ? { doomed, underWayAt: now, steady: true } : undefined;
}

const stillHolds = (chosen: EndState, steady: boolean, now: number) =>
  chosen.doomed.length > 0 ? steady || !chosen.steady : steady && now - chosen.underWayAt < SETTLES_MS;

export function selectConsolidation(log?: Log): Select {
  const [history, secondThoughts] = [new LoadHistory(), new SecondThoughts()];
  let chosen: EndState | undefined;
  return async ({ state, ...search }) => {
    const { pool, snapshot, situation } = search;
    const { now } = situation;
    const propose = (strategies: Strategy[]) => pool.run('propose', snapshot, situation, { strategies });
    const swing = history.swing(state, now);
    const [steady, caution] = [swing < SWING.endsPlan, 1 + Math.floor(swing / SWING.perCaution)];
    if (secondThoughts.none) chosen = inherited(state, now);
    if (chosen && !stillHolds(chosen, steady, now)) chosen = undefined;

    let way = await propose(waysOnward(chosen?.doomed ?? [], chosen?.strategy));
    let strategy = chosen?.strategy ?? way.strategy;
    const look = {
      now,
      pods: state.pods.size,
      toGo: way.doomed.length,
      gist: [caution, way.outcome.cost, way.kept.length, hashOf(JSON.stringify(state.policy))],
    };
    if (secondThoughts.areDue(look, !chosen && way.doomed.length > 0)) {
      const fresh = await searchAfresh(search, caution);
      if (!chosen || isClearlyBetter(fresh.outcome, way.outcome)) {
        way = await propose([fresh.strategy]);
        strategy = { ...fresh.strategy, buys: steady || fresh.outcome.bought > 0 };
      }
    }
    const { doomed, outcome, commands, marks, eligible, kept } = way;
    log?.debug({ ...outcome, afresh: way.strategy.doomed.length === 0, steady, toGo: doomed.length }, 'planned');
    if (doomed.length > 0) chosen = { doomed, strategy, underWayAt: now, steady };
    else if (chosen) chosen = { ...chosen, doomed };
    return { commands, marks, eligible, kept };
  };
}
