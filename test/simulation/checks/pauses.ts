// Once a pause can be known of, ebb only undoes.
import { MARK_TAINT } from '../../../protocol/names.ts';
import { namedInEbb } from '../cluster/pools.ts';
import { claimOf, CLAIMS, commandOf, isDraining, nameOf, poolOf, recordOf, taintsOf } from '../cluster/read.ts';

const isMarked = (node) => taintsOf(node).some(({ key }) => key === MARK_TAINT);

export function pausesOf(store, pool) {
  const { active = [] } = JSON.parse(store.find('configmaps', 'kube-ebb')?.data.pauses ?? '{}');
  return active.filter((pause) => !('only' in pause) && [undefined, namedInEbb(store, pool)].includes(pause.pool));
}

/** What a write starts or carries on, and in which object's pool. */
function stepOf({ plural, before, after, caller: { verb } }, store) {
  if (plural === 'pods') return [`evicted ${nameOf(before)}`, store.find('nodes', before.spec.nodeName)];
  if (CLAIMS.includes(plural) && verb === 'create') return [`launched ${nameOf(after)}`, after];
  // An idle replacement is marked, tainted and deleted as a part of undoing.
  const claim = before && (claimOf(store, before) ?? before);
  if (!claim || commandOf(claim)) return undefined;
  if (CLAIMS.includes(plural) && verb === 'delete') return [`deleted ${nameOf(before)}`, before];
  const gains = (has) => has(after) && !has(before);
  return plural === 'nodes' && [recordOf, isDraining, isMarked].some(gains) && [`began on ${nameOf(after)}`, after];
}

export function respectPauses({ store, excuses, uphold }, change) {
  const [step, object] = stepOf(change, store) || [];
  const known = excuses.horizon('snapshot', change.caller.sentAt);
  for (const { since } of object ? pausesOf(store, poolOf(object)) : [])
    uphold(3, Date.parse(since) >= known, `${step} although it is paused`);
}
