// Keeps the controls' history within its share of the ConfigMap.
import { NO_HISTORY } from '../../../protocol/cluster/state.ts';
import type { History } from '../../../protocol/policy/history.ts';
import { LONGEST_COOLDOWN_HOURS } from '../../../protocol/policy/settings.ts';
import { HOUR_MS } from '../../../workers/rules/controls/control.ts';
import { OUTWAITED_MS } from '../../../workers/rules/controls/jobs.ts';
import { MOST_CHARGES } from '../../../workers/rules/controls/quotas.ts';

/** All of it, full, is about half a megabyte. The oldest entries go first. */
export const KEPT: Record<keyof History, { forMs: number; most: number }> = {
  charges: { forMs: HOUR_MS, most: MOST_CHARGES },
  moved: { forMs: LONGEST_COOLDOWN_HOURS * HOUR_MS, most: 2500 },
  watched: { forMs: 24 * HOUR_MS, most: 1000 },
  outwaited: { forMs: OUTWAITED_MS, most: 250 },
  drifts: { forMs: 90 * 24 * HOUR_MS, most: 250 },
};

/** The later entry for each key. `undefined` if there is nothing to keep. */
export function mergeHistories(histories: (Partial<History> | undefined)[], now: number): History | undefined {
  const topics = Object.entries(KEPT).map(([topic, { forMs, most }]) => {
    const entries = histories
      .flatMap((history) => Object.entries<{ at: number }>(history?.[topic as keyof History] ?? {}))
      .filter(([, { at }]) => now < at + forMs)
      .sort(([, a], [, b]) => a.at - b.at);
    return [topic, [...new Map(entries)].sort(([, a], [, b]) => b.at - a.at).slice(0, most)] as const;
  });
  if (topics.every(([, entries]) => entries.length === 0)) return undefined;
  return {
    ...NO_HISTORY,
    ...Object.fromEntries(topics.map(([topic, entries]) => [topic, Object.fromEntries(entries)])),
  };
}
