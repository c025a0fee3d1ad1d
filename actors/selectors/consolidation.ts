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
/** For each step of this size that the load has swung, an eviction has to save as much again. */
const SWING_PER_CAUTION = 0.015;

/** `underWayAt` is when it last had nodes to go, and `caution` what it was chosen under. */
type EndState = { doomed: string[]; strategy?: Strategy; underWayAt: number; caution: number };

/** Its marks are all that a predecessor leaves of its end state. */
function inherited(state: ClusterState, now: number): EndState | undefined {
  const doomed = machinesOf(state)
    .filter(({ node, claim }) => !claim?.command && node?.taints.some(({ key }) => key === MARK_TAINT))
    .map(({ name }) => name);
  return doomed.length > 0 ? { doomed, underWayAt: now, caution: 1 } : undefined;
}

const stillHolds = (chosen: EndState, caution: number, now: number) =>
  caution <= 2 * chosen.caution && (chosen.doomed.length > 0 || now - chosen.underWayAt < SETTLES_MS);

export function selectConsolidation(log?: Log): Select {
  const [history, secondThoughts] = [new LoadHistory(), new SecondThoughts()];
  let chosen: EndState | undefined;
  return async ({ state, pool, snapshot, situation: { now, mode } }) => {
    const caution = 1 + Math.floor(history.swing(state, now) / SWING_PER_CAUTION);
    const situation = { now, mode, caution, unproven: !history.isProven(now) };
    const propose = (strategies: Strategy[]) => pool.run('propose', snapshot, situation, { strategies });
    if (secondThoughts.none) chosen = inherited(state, now);
    if (chosen && !stillHolds(chosen, caution, now)) chosen = undefined;

    let way = await propose(waysOnward(chosen?.doomed ?? [], chosen?.strategy));
    const look = {
      now,
      pods: state.pods.size,
      toGo: way.doomed.length,
      gist: [
        caution,
        Number(situation.unproven),
        way.outcome.cost,
        way.kept.length,
        hashOf(JSON.stringify(state.policy)),
      ],
    };
    if (secondThoughts.areDue(look, !chosen && way.doomed.length > 0)) {
      const fresh = await searchAfresh({ pool, snapshot, situation });
      if (!chosen || isClearlyBetter(fresh.outcome, way.outcome)) {
        way = await propose([fresh.strategy]);
        const strategy = { ...fresh.strategy, buys: caution === 1 || fresh.outcome.bought > 0 };
        if (way.doomed.length > 0) chosen = { doomed: way.doomed, strategy, underWayAt: now, caution };
      }
    }
    const { doomed, outcome, commands, marks, eligible, kept } = way;
    log?.debug({ ...outcome, afresh: way.strategy.doomed.length === 0, caution, toGo: doomed.length }, 'planned');
    if (chosen) chosen = { ...chosen, doomed, ...(doomed.length > 0 && { underWayAt: now }) };
    return { commands, marks, eligible, kept };
  };
}
