// The controls that can be judged only once it is known where a node's pods would land.
import type { Blocker, Reason } from '../../protocol/command.ts';
import { mustGo } from '../rules/reasons.ts';
import type { Landing } from '../simulator/place.ts';
import { controlsOf } from './controls.ts';
import { isEviction } from './drain.ts';
import { preferencesOn } from './preferences.ts';
import { spareShortfall } from './spare.ts';
import type { Host, World } from './world.ts';

export type Review = (landed: readonly Landing[]) => Blocker | undefined;

/** Call it before the drain, and its result after. A drain that passes counts against the quotas until it is rolled back. */
export function review(world: World, host: Host, reason: Reason): Review {
  const [{ quotas }, about] = [controlsOf(world), { machine: host.machine!, occasion: reason }];
  const brokenPreference = mustGo(reason) ? undefined : preferencesOn(world, host);
  return (landed) => {
    const evictions = landed.reduce((count, { pod }) => count + Number(isEviction(pod)), 0);
    const objection =
      quotas.refusal(about, evictions) ??
      brokenPreference?.() ??
      (mustGo(reason) ? undefined : spareShortfall(world, host, landed));
    const undo = objection ? undefined : quotas.take(about, evictions);
    if (undo) world.cluster.onRollback(undo);
    return objection;
  };
}
