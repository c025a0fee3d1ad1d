// One pass over the cluster. It only starts jobs, so it takes no longer than it takes to look.
import { Admission } from './admission.ts';
import { hasCaughtUp } from './catch-up.ts';
import { bookDrains } from './controls/books.ts';
import { Misplacement } from './controls/misplacement.ts';
import { Staging } from './controls/staging.ts';
import { evictPods, startDrains } from './drain.ts';
import { WIDTH } from './jobs.ts';
import { Marks } from './marks.ts';
import { saveMemory } from './memory.ts';
import { Notices } from './notices.ts';
import { Removals } from './removals.ts';
import { Orphans } from './replacements.ts';
import { Surges } from './surges.ts';
import type { Term } from './term.ts';
import type { View } from './view.ts';

const CATCH_UP_EVERY_MS = 1000;

/** Returns whether anything is under way. */
export type Pass = () => boolean;

export function dryPass(term: Term): Pass {
  const admission = new Admission(term, { dryRun: true });
  return () => {
    admission.reconcile(term.view(), []);
    return false;
  };
}

export function livePass(term: Term): Pass {
  const [removals, orphans, marks] = [new Removals(term), new Orphans(term), new Marks(term)];
  const admission = new Admission(term, { dryRun: false });
  const surges = new Surges(term, removals.watchdog);
  const notices = new Notices();
  const [staging, misplacement] = [new Staging(term), new Misplacement(term)];
  let caughtUp = false;
  return () => {
    if (!caughtUp) {
      const turn = Math.floor(term.io.clock.now() / CATCH_UP_EVERY_MS);
      term.jobs.ask('catch-up', `${turn}`, async () => (caughtUp = await hasCaughtUp(term)));
      return true;
    }
    const view = term.view();
    term.pauses.poll(term.jobs, view);
    followEvictions(term, view);
    orphans.reconcile(view);
    const { start, drain } = removals.reconcile(view);
    marks.reconcile(view);
    const booked = bookDrains(term, view, drain);
    if (!marks.arePending(view.now)) evictPods(term, removals, booked, view);
    surges.reconcile(view, drain);
    startDrains(term, removals, staging.reconcile(view, start), view);
    const startable = start.filter((removal) => !removals.watchdog.of(removal)?.parked);
    admission.reconcile(view, startable);
    misplacement.reconcile(view);
    tendPools(term, view);
    notices.reconcile(view, term.io.reporter.event);
    settleDoubts(term, view);
    save(term);
    return view.removals.length > 0;
  };
}

function followEvictions(term: Term, view: View): void {
  if (term.evictions.open === 0) return;
  const { hits, misses, cameBack } = term.evictions.follow(view);
  term.io.reporter.forecast.hits += hits;
  term.io.reporter.forecast.misses += misses;
  for (const { key, shape } of cameBack) {
    term.backOff('cameBack', shape.owner!.uid, `the successor of ${key} found no room, and a node was launched`);
  }
}

function tendPools({ io, jobs, stamp }: Term, { state }: View): void {
  for (const { name, untended } of state.tables.pools.values()) {
    if (untended) jobs.ask(`tend/${name}`, stamp, () => io.provider.editPool(name, 'tend'));
  }
}

function settleDoubts({ unseen, jobs }: Term, { now }: View): void {
  let lanes = WIDTH - jobs.count('reread/');
  for (const [key, read] of unseen.doubts(now)) {
    if (jobs.isFree(`reread/${key}`) && lanes-- > 0) jobs.run(`reread/${key}`, read);
  }
}

function save({ io: { kube, namespace, clock, log }, jobs, memory }: Term): void {
  const { unsaved } = memory;
  if (!unsaved) return;
  jobs.run('memory', async () => {
    const saved = await saveMemory(kube, namespace, unsaved, clock.now());
    if (!saved)
      log.warn("ebb's ConfigMap cannot be read, so backoffs will not outlast a restart. Delete its key `memory`.");
    if (memory.unsaved === unsaved) memory.unsaved = undefined;
  });
}
