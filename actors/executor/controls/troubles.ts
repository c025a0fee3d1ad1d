// The signs that a pool's new template is broken.
import type { StagedDrift } from '../../../protocol/policy/history.ts';
import { SUCCEEDS_WITHIN_MS } from '../../../workers/rules/controls/cooldown.ts';
import { driftOf } from '../../../workers/rules/drift.ts';
import { readiness } from '../replacements.ts';
import type { View } from '../view.ts';

/** A node that `isBooting` is in trouble only if that lasts. */
export type Trouble = { uid: string; says: string; isBooting?: boolean };

/** The new nodes that are not Ready, and the successors of evicted pods that are not. */
export function troublesOf(view: View, pool: string, { began }: StagedDrift): Trouble[] {
  // Creation times are in whole seconds.
  const since = Math.floor(began / 1000) * 1000;
  const nodes = view.machines.flatMap((machine) => {
    const { name, node, claim, poolName, initialized, deleting } = machine;
    const isNew = poolName === pool && claim && claim.createdAt >= since && !deleting && !driftOf(machine);
    if (!isNew || (initialized && node!.ready)) return [];
    return [{ uid: claim.uid, says: `the new node ${name} is not Ready`, isBooting: !initialized }];
  });
  const pods = Object.entries(view.controls.scene.history.watched).flatMap(([workload, { at }]) =>
    (at < began ? [] : view.pods.podsOf(workload))
      .filter(({ createdAt }) => createdAt >= since && createdAt <= at + SUCCEEDS_WITHIN_MS)
      .filter(({ ready, terminating }) => !ready && !terminating)
      .map(({ uid, key, node }) => ({ uid, says: `the moved pod ${key}${node && ` on ${node}`} is not Ready` })),
  );
  return [...nodes, ...pods];
}

/** A claim that is deleted before it launches found no capacity, which says nothing against the template. */
export function failedReplacement(view: View, termBeganAt: number): string | undefined {
  for (const { record } of view.removals) {
    if (record.reason !== 'drifted' || record.launch.some(({ name }) => view.claim(name)?.deleting ?? true)) continue;
    const state = readiness(record, view, termBeganAt);
    if (typeof state === 'object' && state.blame) return state.failed;
  }
  return undefined;
}
