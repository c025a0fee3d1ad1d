// Gives and lifts the pauses of one cluster. It takes nothing but the right to write ebb's ConfigMap.
import { Failure } from '../../protocol/errors.ts';
import { OWN_OBJECT_NAME } from '../../protocol/names.ts';
import { MOST_PAUSE_MESSAGE, MOST_PAUSES, NO_PAUSES, Pauses, type Pause } from '../../protocol/pause.ts';
import type { KubeClient } from './client.ts';
import { editEntry, loadEntry } from './own-config-map.ts';

const PAUSES = { key: 'pauses', schema: Pauses, empty: NO_PAUSES };

function unreadable(namespace: string): never {
  throw new Failure(
    `The pauses in the ConfigMap ${namespace}/${OWN_OBJECT_NAME} are damaged or from a later release. ` +
      'This release starts nothing while they are there. Upgrade ebb, or delete that key.',
  );
}

export async function loadPauses(kube: KubeClient, namespace: string): Promise<Pauses> {
  return (await loadEntry(kube, namespace, PAUSES)).stored ?? unreadable(namespace);
}

/** One that was given before, by the same and for the same, stays as it is. Resolves to all that now hold. */
export async function addPause(kube: KubeClient, namespace: string, pause: Pause): Promise<Pause[]> {
  const added = { ...pause, message: pause.message?.slice(0, MOST_PAUSE_MESSAGE) };
  const edited = await editEntry(kube, namespace, PAUSES, (stored) => {
    const { active } = stored;
    if (active.some(({ pool, only, by }) => pool === pause.pool && only === pause.only && by === pause.by))
      return stored;
    // The last few places are kept for pauses of the whole cluster, which must never be refused.
    if (pause.pool !== undefined && active.length >= MOST_PAUSES - 20)
      throw new Failure(`${active.length} pools are paused already. Resume some, or pause the whole cluster.`);
    return { ...stored, active: [...active, added] };
  });
  return (edited ?? unreadable(namespace)).after.active;
}

export async function liftPauses(kube: KubeClient, namespace: string, isMeant: (pause: Pause) => boolean, now: number) {
  const edited = await editEntry(kube, namespace, PAUSES, (stored) => {
    const lifted = stored.active.filter(isMeant);
    if (lifted.length === 0) return stored;
    const resumedAt = lifted.some(({ by }) => by === 'ebb') ? new Date(now).toISOString() : stored.resumedAt;
    return { ...stored, active: stored.active.filter((pause) => !isMeant(pause)), resumedAt };
  });
  const { before, after } = edited ?? unreadable(namespace);
  return { lifted: before.active.filter(isMeant), active: after.active };
}
