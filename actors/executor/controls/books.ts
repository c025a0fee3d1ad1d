// Writes down what rates, cooldowns and stages must know of an eviction, before it is made. No crash then loses it.
import type { PodFact, Policy } from '../../../protocol/cluster/facts.ts';
import type { History } from '../../../protocol/policy/history.ts';
import type { Occasion } from '../../../protocol/policy/settings.ts';
import { workloadOf } from '../../../workers/rules/controls/control.ts';
import { chargeKeyOf, hasRates } from '../../../workers/rules/controls/quotas.ts';
import type { Machine } from '../../../workers/rules/machines.ts';
import { msOf } from '../../../workers/rules/settings.ts';
import { needsEviction } from '../../../workers/rules/vetoes.ts';
import type { Term } from '../term.ts';
import type { Removal, View } from '../view.ts';
import { KEPT } from './history.ts';

/** An entry is dated ahead, and again as that time nears, so that a drain writes the ConfigMap about once a minute. */
const [AHEAD_MS, RENEW_WITHIN_MS] = [60_000, 10_000];

type Topic = 'charges' | 'moved' | 'watched';
type Entry = [topic: Topic, key: string, fields?: object];
type Move = { machine: Machine; occasion: Occasion; pods: PodFact[]; chargeKey: string };

/** If any pool asks, since a pod may land in another pool than it left. */
const remembersMoves = ({ layers }: Policy) =>
  layers.some(
    ({ settings }) =>
      msOf(settings.cooldown ?? '0s') > 0 ||
      settings['holdStill.pendingPods'] ||
      settings['deprovisioners.misplacement'],
  );

function entriesFor({ machine, occasion, pods, chargeKey }: Move, view: View): Entry[] {
  const { state, history, now } = view.controls.scene;
  const workloads = (some: PodFact[]) =>
    new Set(some.filter(({ shape }) => shape.owner).map(({ shape }) => workloadOf(shape, state)));
  // One that was not Ready before shows nothing about the new nodes. One that is stopping is still waited for.
  const isWatched = ({ ready, shape }: PodFact) => ready || (history.watched[workloadOf(shape, state)]?.at ?? 0) > now;
  const entries: Entry[] = [];
  if (hasRates(machine)) {
    const evictions = history.charges[chargeKey]?.evictions ?? pods.filter(needsEviction).length;
    entries.push([
      'charges',
      chargeKey,
      { pool: machine.poolName, nodes: occasion === 'misplaced' ? 0 : 1, evictions },
    ]);
  }
  if (remembersMoves(state.policy)) for (const uid of workloads(pods)) entries.push(['moved', uid]);
  if (state.policy.stage && occasion === 'drifted')
    for (const uid of workloads(pods.filter(isWatched))) entries.push(['watched', uid]);
  return entries;
}

/** Returns a filter that passes as many keys as a topic keeps. More would push each other out, and never all be stored. */
function fitting(): (entry: Entry) => boolean {
  const keys = { charges: new Set(), moved: new Set(), watched: new Set() };
  return ([topic, key]) => (keys[topic].size < KEPT[topic].most ? keys[topic].add(key) : keys[topic]).has(key);
}

/** Returns those of the moves that the snapshot already has in its books. */
export function book<One extends Move>(term: Term, view: View, moves: One[]): One[] {
  const [{ now, history }, stored] = [view.controls.scene, view.state.history];
  const added: Record<Topic, Record<string, object>> = { charges: {}, moved: {}, watched: {} };
  const fits = fitting();
  const booked = moves.filter((move) => {
    const entries = entriesFor(move, view).filter(fits);
    for (const [topic, key, fields] of entries) {
      if ((history[topic][key]?.at ?? 0) < now + RENEW_WITHIN_MS) added[topic][key] = { ...fields, at: now + AHEAD_MS };
    }
    return entries.every(([topic, key]) => (stored[topic][key]?.at ?? 0) >= now);
  });
  if (Object.values(added).some((entries) => Object.keys(entries).length > 0))
    term.memory.note(added as Partial<History>, now);
  return booked;
}

/** Books every node that has begun to drain. Returns those of `draining` whose pods may be evicted. */
export function bookDrains(term: Term, view: View, draining: Removal[]): Removal[] {
  if (view.state.policy.layers.length === 0 && !view.state.policy.stage) return draining;
  const moves = view.removals
    .filter(({ record, deleting }) => record.phase !== 'waiting' && !deleting)
    .map((machine) => ({
      machine,
      occasion: machine.record.reason,
      pods: view.pods.on(machine.name).filter(({ bound, shape }) => bound && shape.role === 'workload'),
      chargeKey: chargeKeyOf(machine)!,
    }));
  const booked = new Set(book(term, view, moves).map(({ machine }) => machine));
  return draining.filter((removal) => booked.has(removal));
}
