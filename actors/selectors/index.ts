import type { Pool } from '../../workers/pool.ts';
import { poolOf, type Seat, type Threads } from '../../workers/threads.ts';
import { Replica } from '../runtime/replica.ts';
import { selectConsolidation } from './consolidation.ts';
import { selectDue } from './due.ts';
import { Gists } from './gist.ts';
import { selectMisplaced } from './misplacement.ts';
import { runSelector, type Outlook, type SelectorOptions } from './selector.ts';
import { reportStanding } from './standing.ts';

const owning = (pool: Pool, others?: Seat): Seat => ({
  get rivals() {
    return others?.rivals ?? 0;
  },
  borrow: (work) => work(pool),
});

/** The four selectors of one cluster, on a pool of their own or on shared threads. They never hear from each other. */
export async function runSelectors(options: SelectorOptions & ({ pool: Pool } | { threads: Threads })): Promise<void> {
  const replica = new Replica(options);
  const outlook: Outlook = { replica, gists: new Gists(replica, options.clock), opinions: new Map() };
  const [brief, long] =
    'pool' in options ? [owning(options.pool), owning(options.pool)] : seatsAt(options.threads, options.signal);
  await Promise.all([
    runSelector({ from: 'expiration', select: selectDue('expired'), seat: brief }, outlook, options),
    runSelector({ from: 'drift', select: selectDue('drifted'), seat: brief }, outlook, options),
    runSelector({ from: 'emptiness', select: selectDue('empty'), seat: brief }, outlook, options),
    runSelector({ from: 'consolidation', select: selectConsolidation(options.log), seat: long }, outlook, options),
    selectMisplaced(replica, brief, options),
    reportStanding(outlook, options),
  ]);
}

/** A brief look mostly has no task at all, so it borrows a thread for each. A search keeps its thread to the end. */
function seatsAt(threads: Threads, signal: AbortSignal): [brief: Seat, long: Seat] {
  const brief = threads.seat('brief', signal);
  return [owning(poolOf(brief), brief), threads.seat('long', signal)];
}
