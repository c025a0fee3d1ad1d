// What a NodePool, a Provisioner or a group of plain nodes says. A `Group` stands for one in ebb's configuration.
import { GROUP_PREFIX } from '../../../protocol/names.ts';
import { ADOPTED, CARRIED, PROVISIONER_HASH } from '../../../protocol/names.ts';
import { holds, poolOf } from './read.ts';

export const POOLS = ['nodepools', 'provisioners', 'groups'];
export const poolsIn = (store) => POOLS.flatMap(store.all);
export const poolFor = (store, object) => poolsIn(store).find(({ metadata }) => metadata.name === poolOf(object));

const carried = (pool) => JSON.parse(pool?.metadata.annotations?.[CARRIED] ?? '{}');
const budgetsOf = ({ spec }) => spec.disruption.budgets.map(({ nodes }) => nodes);

export const isAdopted = (pool) => pool?.kind === 'Group' || pool?.metadata.annotations?.[ADOPTED] === 'true';
export const isFenced = (pool) => (pool.kind === 'NodePool' ? budgetsOf(pool).includes('0') : !pool.spec.consolidation);
export const consolidates = (pool) => pool?.spec.disruption?.consolidateAfter !== 'Never';

/** How many of `size` nodes may go at once: by a NodePool's budgets beside the fence, or else by the configuration's. */
export function allowance(pool, size, config = {}) {
  const own = pool.kind === 'NodePool' && budgetsOf(pool);
  const budgets = own ? own.toSpliced(own.indexOf('0'), 1) : (config.budgets ?? []).map(({ nodes }) => nodes);
  return Math.min(
    ...budgets.map((nodes) => (nodes.endsWith('%') ? Math.ceil((size * parseInt(nodes)) / 100) : Number(nodes))),
  );
}

export const isDrifted = (claim) => holds(claim, 'Drifted') || claim?.metadata.annotations?.[PROVISIONER_HASH] === '1';

/** Lifetimes here are whole seconds, or `Never`. A plain node has no claim, and no deadline. */
export function deadlineOf(store, claim) {
  if (!claim) return Infinity;
  const seconds = parseInt(claim.spec.expireAfter) || carried(poolFor(store, claim)).ttlSecondsUntilExpired;
  return Date.parse(claim.metadata.creationTimestamp) + (1000 * seconds || Infinity);
}

/** As ebb and its users name it. */
export const namedInEbb = (store, pool) => (pool && store.find('groups', pool) ? GROUP_PREFIX + pool : pool);
