import assert from 'node:assert/strict';
import { pool } from '../support/objects.ts';
import { leftovers } from './checks/finished.ts';
import { isDraining, nameOf } from './cluster/read.ts';
import { CATALOG } from './scenario.ts';
import { Simulation } from './simulation.ts';

export const [SECOND, MINUTE] = [1000, 60_000];
export const SMALL = { type: 'small', cpu: 2 };
export const onlyDrift = (nodes) =>
  pool('default', { budgets: [{ nodes }], disruption: { consolidateAfter: 'Never' } });

/** Every guarantee is checked throughout, as for a seed. */
export const simulate = (objects, options = {}) => new Simulation({ objects, catalog: CATALOG, ...options }).start();

export async function until(simulation, mostMs, isDone) {
  assert.ok(await simulation.run(mostMs, isDone), `it never happened:\n${simulation.trace.slice(-40).join('\n')}`);
}

export const nodeNames = ({ store }) => store.all('nodes').map(nameOf);
export const isClean = ({ store }) => leftovers(store).length === 0;
export const writesOf = ({ writes }, verb, plural) =>
  writes.filter((write) => write.caller.verb === verb && write.plural === plural);
export const evictions = (simulation) => writesOf(simulation, 'evict', 'pods');
export const taintsAdded = (simulation) =>
  writesOf(simulation, 'patch', 'nodes').filter(({ before, after }) => isDraining(after) && !isDraining(before));
export const outcomes = ({ heard }) => heard.progress.filter(({ outcome }) => outcome);

/** Calls `act` once, as the write of the first drain taint is sent. */
export function beforeTaint({ fleet: { api } }, act) {
  const spy = ({ verb, body }) => verb === 'patch' && body.spec && isDraining(body) && api.spies.delete(spy) && act();
  api.spies.add(spy);
}
