// Which waiting node takes a free place.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import { canRecover, needsEviction } from '../../workers/rules/vetoes.ts';
import { mostUnavailable } from './pacing.ts';
import type { Removal, View } from './view.ts';

/** Further ahead than this many budgets, a node would bring its replacement into use too early. */
const MOST_BUDGETS_OVERTAKEN = 2;

/**
 * Oldest first. But a node whose pods would queue behind those of draining nodes, for a workload that moves only a few
 * at a time, would hold its place idle, so the next ones may overtake it.
 */
export function inTurn(waiting: Removal[], view: View): Removal[] {
  const [first] = waiting;
  if (!first || first.record.reason === 'expired') return waiting;
  const queued = new Map<unknown, number>();
  const laneOf = (pod: PodFact) => {
    const [[pdb], workload] = [view.pdbsOf(pod.shape), view.pods.workloadOf(pod)];
    const width =
      pdb && canRecover(pdb)
        ? pdb.expectedPods - pdb.desiredHealthy
        : mostUnavailable(view.pods.replicasOf(workload) ?? 1);
    return { key: pdb ?? workload, width };
  };
  const lanesOf = ({ name }: Removal) => view.pods.on(name).filter(needsEviction).map(laneOf);
  const join = (removal: Removal) => lanesOf(removal).forEach(({ key }) => queued.set(key, (queued.get(key) ?? 0) + 1));
  view.removals.filter(({ record }) => record.phase === 'draining').forEach(join);
  const reach = MOST_BUDGETS_OVERTAKEN * view.allowed(first.poolName, first.record.reason);
  const unhindered = waiting.slice(0, reach).filter((removal) => {
    const goes = lanesOf(removal).every(({ key, width }) => (queued.get(key) ?? 0) <= width);
    if (goes) join(removal);
    return goes;
  });
  return [...new Set([...unhindered, ...waiting])];
}

/** Of the nodes that are `ready`, those that have a place. Among expiring nodes, the first keeps its own while it waits. */
export function withPlace(ready: Removal[], view: View): Removal[] {
  const [places, reserved, isReady] = [view.places(), view.places(), new Set(ready)];
  return view.removals.filter((removal) => {
    const { reason, phase } = removal.record;
    if (isReady.has(removal)) return (reason === 'expired' ? reserved : places).canTake(removal, reason);
    if (reason === 'expired' && phase === 'waiting') reserved.take(removal, reason);
    return false;
  });
}
