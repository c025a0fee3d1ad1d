import { Replica } from '../runtime/replica.ts';
import { selectConsolidation } from './consolidation.ts';
import { selectDue } from './due.ts';
import { runSelector, type SelectorOptions } from './selector.ts';

/** The four selectors of one cluster. They share its replica and the pool, and never hear from each other. */
export async function runSelectors(options: SelectorOptions): Promise<void> {
  const replica = new Replica(options);
  await Promise.all([
    runSelector('expiration', selectDue('expired'), replica, options),
    runSelector('drift', selectDue('drifted'), replica, options),
    runSelector('emptiness', selectDue('empty'), replica, options),
    runSelector('consolidation', selectConsolidation(options.log), replica, options),
  ]);
}
