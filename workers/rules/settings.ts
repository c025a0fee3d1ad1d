// A pool's settings, worked out once for each version of the pool and of the policy.
import type { Policy, PoolFact } from '../../protocol/cluster/facts.ts';
import { parseDuration } from '../../protocol/duration.ts';
import { Memo } from '../../protocol/memo.ts';
import { resolve } from '../../protocol/policy/resolve.ts';
import type { Settings } from '../../protocol/policy/settings.ts';

const known = new WeakMap<Policy, WeakMap<PoolFact | Policy, Settings>>();

export function settingsOf(pool: PoolFact | undefined, policy: Policy): Settings {
  let byPool = known.get(policy);
  if (!byPool) known.set(policy, (byPool = new WeakMap()));
  let settings = byPool.get(pool ?? policy);
  if (!settings) byPool.set(pool ?? policy, (settings = resolve(policy.layers, pool).settings));
  return settings;
}

const durations = new Memo<string, number>(1000);

/** Of a duration in the settings. `none` is for ever. */
export const msOf = (duration: string | null) =>
  duration === null ? Infinity : durations.get(duration, (text) => parseDuration(text)!);

/** A count, or a percentage of `whole` rounded up. */
export const amountOf = (countOrShare: string, whole: number) =>
  countOrShare.endsWith('%') ? Math.ceil((whole * parseInt(countOrShare)) / 100) : Number(countOrShare);
