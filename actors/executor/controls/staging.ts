// Takes each pool through a staged drift: its canary, a soak, the rest, another soak. It halts when that goes wrong.
import { isDeepStrictEqual } from 'node:util';
import type { StagedDrift } from '../../../protocol/policy/history.ts';
import type { Stage } from '../../../protocol/policy/settings.ts';
import { driftsOf, isAbout, ownHalt, type Drift } from '../../../workers/rules/controls/stages.ts';
import { driftOf } from '../../../workers/rules/drift.ts';
import { needsEviction } from '../../../workers/rules/vetoes.ts';
import { addPause } from '../../kubernetes/pauses.ts';
import type { Term } from '../term.ts';
import type { Removal, View } from '../view.ts';
import { failedReplacement, troublesOf } from './troubles.ts';

const LOOK_EVERY_MS = 1000;

type Look = { pool: string; drift: Drift | undefined; isWell: boolean; stage: Stage; view: View };

/** Starts the soak once all is well, and ends it once it has run its time and all still is. */
function soaked(staged: StagedDrift, { isWell, stage, view }: Look, after: () => StagedDrift): StagedDrift {
  if (!isWell) return staged;
  if (staged.soakEnds === undefined) return { ...staged, soakEnds: view.now + stage.soakMs };
  return view.now < staged.soakEnds ? staged : after();
}

function advanced(staged: StagedDrift, look: Look): StagedDrift {
  const { pool, drift, view } = look;
  const { canary, soakEnds: _, ...bare } = staged;
  const leaving = view.removals.filter(({ poolName, record }) => poolName === pool && record.reason === 'drifted');
  if (!drift && leaving.length === 0) return soaked(staged, look, () => ({ ...bare, phase: 'done' }));
  if (staged.phase === 'rolling') return bare;
  if (!canary) {
    const first = leaving.find(({ name }) => view.pods.on(name).some(needsEviction));
    const isOfThisDrift = first?.record.phase === 'waiting' && first.record.since >= staged.began;
    return isOfThisDrift ? { ...bare, canary: { name: first.name, uid: first.node.uid } } : bare;
  }
  const machine = view.machine(canary.name);
  if (machine?.node?.uid === canary.uid) return machine.record || machine.deleting ? staged : bare;
  // If its pods went to another pool, nothing has been tried yet.
  const isTried = view.machines.some((one) => one.poolName === pool && one.initialized && !driftOf(one));
  return isTried ? soaked(staged, look, () => ({ ...bare, phase: 'rolling' })) : bare;
}

export class Staging {
  readonly #term: Term;
  /** Since when each node or pod has been in trouble. */
  #troubledSince = new Map<string, number>();
  #halt: string | undefined;
  #lookedAt = -Infinity;

  constructor(term: Term) {
    this.#term = term;
  }

  /** Returns those of the `startable` nodes that may start. A canary does not until it is on record as one. */
  reconcile(view: View, startable: Removal[]): Removal[] {
    const { stage } = view.state.policy;
    if (!stage) return startable;
    const isUnrecordedCanary = ({ name, poolName, record }: Removal) => {
      const staged = view.state.history.drifts[poolName!];
      const isFirst = record.reason === 'drifted' && staged?.phase === 'canary' && !staged.canary;
      return isFirst && record.since >= staged.began && view.pods.on(name).some(needsEviction);
    };
    if (ownHalt(view.state)) this.#troubledSince.clear();
    else {
      this.#halt ??= failedReplacement(view, this.#term.beganAt);
      if (view.now - this.#lookedAt >= LOOK_EVERY_MS) this.#look(view, stage);
    }
    if (this.#halt !== undefined) this.#term.jobs.run('halt', () => this.#writeHalt(this.#halt!));
    return startable.filter((removal) => !isUnrecordedCanary(removal));
  }

  #look(view: View, stage: Stage): void {
    const [now, { scene }] = [(this.#lookedAt = view.now), view.controls];
    const [drifts, troubledSince] = [driftsOf(scene), new Map<string, number>()];
    for (const pool of new Set([...drifts.keys(), ...Object.keys(scene.history.drifts)])) {
      const [drift, known] = [drifts.get(pool), scene.history.drifts[pool]];
      let next = known;
      if (drift && !isAbout(known, drift)) {
        const { template, driftedAt, resumedAt } = drift;
        next = { at: now, began: Math.max(now, resumedAt), template, driftedAt, phase: 'canary' };
      } else if (known && known.phase !== 'done') {
        const troubles = troublesOf(view, pool, known);
        for (const { uid, says } of troubles) {
          troubledSince.set(uid, this.#troubledSince.get(uid) ?? now);
          if (now - troubledSince.get(uid)! >= stage.readyWithinMs)
            this.#halt ??= `${says} after ${stage.readyWithinMs / 1000} s`;
        }
        next = advanced(known, { pool, drift, stage, view, isWell: troubles.every(({ isBooting }) => isBooting) });
      }
      if (!next || isDeepStrictEqual(next, known)) continue;
      this.#term.memory.note({ drifts: { [pool]: { ...next, at: Math.max(now, (known?.at ?? 0) + 1) } } }, now);
      if (next.phase !== known?.phase) this.#term.io.log.info({ pool }, `staged drift: ${next.phase}`);
    }
    this.#troubledSince = troubledSince;
  }

  async #writeHalt(message: string): Promise<void> {
    const { kube, namespace, clock, log } = this.#term.io;
    await addPause(kube, namespace, {
      by: 'ebb',
      only: 'drifted',
      since: new Date(clock.now()).toISOString(),
      message,
    });
    await this.#term.pauses.read();
    log.error(`halted the drift in every cluster until \`ebb resume\`: ${message}`);
    this.#halt = undefined;
    this.#troubledSince.clear();
  }
}
