// The steps that need the simulator's word: which nodes take a free place, and which pods are evicted next.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import { needsEviction } from '../../workers/rules/vetoes.ts';
import { evict } from './api.ts';
import { willing, within } from './pacing.ts';
import type { Removals } from './removals.ts';
import { beginSurge } from './surges.ts';
import type { Term } from './term.ts';
import { inTurn, withPlace } from './turns.ts';
import type { Removal, View } from './view.ts';
import type { Watch } from './watchdog.ts';

/** Fills the free places in the budgets. */
export function startDrains(term: Term, removals: Removals, waiting: Removal[], view: View): void {
  if (waiting.length === 0) return;
  term.jobs.ask('start', term.stamp, async () => {
    const free = view.places();
    const asked = inTurn(withPlace(waiting, view), view);
    if (asked.length === 0) return;
    const answers = await term.simulate('start', {
      nodes: asked.map(({ name }) => name),
      places: asked.filter((removal) => free.take(removal, removal.record.reason)).length,
    });
    if (!term.trusted) return;

    const present = term.view();
    const places = present.places();
    const stillWaiting = new Map(removals.reconcile(present).start.map((removal) => [removal.node.uid, removal]));
    for (const [index, answer] of answers.entries()) {
      const removal = stillWaiting.get(asked[index]!.node.uid);
      if (!removal) continue;
      const watch = removals.watchdog.of(removal)!;
      watch.judged(typeof answer === 'object' ? answer.stuck.message : undefined, present.now);
      watch.parked = answer !== 'start';
      const key = `node/${removal.name}`;
      if (answer === 'start' && term.jobs.isFree(key) && places.take(removal, removal.record.reason)) {
        term.jobs.run(key, () => removals.advance(removal, 'draining'));
      }
    }
  });
}

function permitted({ evictions, jobs }: Term, draining: Removal[], view: View) {
  const candidates = draining
    .flatMap(({ name }) => view.pods.on(name))
    .filter((pod) => needsEviction(pod) && !evictions.isEvicted(pod) && jobs.isFree(`evict/${pod.uid}`));
  return willing(candidates, evictions.pace(view));
}

/** One turn of the closed loop, over all draining nodes together. */
export function evictPods(term: Term, removals: Removals, draining: Removal[], view: View): void {
  if (draining.length === 0) return;
  term.jobs.ask('evict', `${term.stamp}/${draining.length}`, async () => {
    const groups = permitted(term, draining, view);
    if (groups.length === 0 && !draining.some((removal) => removals.watchdog.of(removal)?.stuck)) return;
    const input = groups.map(({ pods, allowed }) => ({ pods: pods.map(({ key }) => key), allowed }));
    const answer = await term.simulate('evict', { willing: input });
    if (!term.trusted) return;

    if (answer.wanted) term.openedEarly.add(answer.wanted);

    // Vetoes and pacing are checked once more, on whatever has arrived meanwhile.
    const present = term.view();
    const stillDraining = new Map(removals.reconcile(present).drain.map((removal) => [removal.name, removal]));
    const stuck = new Map(answer.stuck.map(({ node, message }) => [node, message]));
    for (const [name, removal] of stillDraining) removals.watchdog.of(removal)!.judged(stuck.get(name), present.now);

    const offered = new Map(groups.flatMap(({ pods }) => pods.map((pod) => [pod.key, pod] as const)));
    const forecasts = new Map(answer.evict.map(({ pod, to }) => [pod, to]));
    const chosen = answer.evict.flatMap(({ pod }) => offered.get(pod) ?? []);
    for (const pod of within(permitted(term, [...stillDraining.values()], present), chosen)) {
      const removal = stillDraining.get(pod.node)!;
      const watch = removals.watchdog.of(removal)!;
      term.evictions.add(pod, removal.record.reason, forecasts.get(pod.key) || undefined, present);
      term.jobs.run(`evict/${pod.uid}`, async () => {
        if (!(await send(term, pod, watch, forecasts.get(pod.key)))) return;
        watch.evicted(term.io.clock.now());
        term.progressAt.set(removal.poolName, watch.evictedAt);
      });
    }
  });
}

/** A refusal is not worth repeating at once. */
const REFUSED_MS = 1000;

async function send(term: Term, pod: PodFact, watch: Watch, to: string | undefined): Promise<boolean> {
  const { io, evictions } = term;
  const move = async () => {
    const surged = await beginSurge(term, pod, watch);
    const result = surged ?? (await evict(io.kube, pod));
    if (result === 'evicted') io.reporter.moved(pod, watch.removal.record, surged ? 'Surging' : 'Evicted', to);
    return result;
  };
  const result = await move().catch((error: unknown) => {
    evictions.failed(pod, io.clock.now());
    throw error;
  });
  if (result !== 'held') return result === 'evicted';
  evictions.refused(pod);
  await io.clock.sleep(REFUSED_MS, io.signal);
  return false;
}
