// The operator's controls, and which of them are asked at each moment of a removal.
import type { Blocker } from '../../../protocol/command.ts';
import { deadlineOf } from '../machines.ts';
import { podsToMove, timeText, type Case, type Control, type Scene } from './control.ts';
import { cooldown } from './cooldown.ts';
import { jobs } from './jobs.ts';
import { Quotas } from './quotas.ts';
import { rollouts } from './rollouts.ts';
import { halts, stages } from './stages.ts';
import { teams } from './teams.ts';
import { unsteady } from './unsteady.ts';
import { windows } from './windows.ts';

const LASTING = [windows, halts, teams];
const PASSING = [unsteady, rollouts];

/** Karpenter asks no control before it deletes a claim that has expired. */
function withDeadline(blocker: Blocker | undefined, { machine, occasion }: Case): Blocker | undefined {
  if (!blocker || occasion !== 'expired' || machine.claim?.lifetimeMs === undefined) return blocker;
  const deadline = deadlineOf(machine);
  if (blocker.until !== undefined && Date.parse(blocker.until) < deadline) return blocker;
  return { ...blocker, message: `${blocker.message}, but Karpenter deletes it at ${timeText(deadline)} regardless` };
}

export class Controls {
  readonly scene: Scene;
  readonly quotas: Quotas;
  readonly #beforeChoosing: Control[];
  readonly #beforeDraining: Control[];

  constructor(scene: Scene) {
    [this.scene, this.quotas] = [scene, new Quotas(scene)];
    const quotas: Control = (_, about) => this.quotas.refusal(about);
    // Jobs come last, so that a node which they hold is known to be held by nothing else.
    this.#beforeChoosing = [...LASTING, stages, cooldown, ...PASSING, quotas, jobs];
    this.#beforeDraining = [...LASTING, quotas, jobs];
  }

  /** Why it may not be chosen. */
  hold = (about: Case) => withDeadline(this.#first(this.#beforeChoosing, about), about);

  /** Why a node that was chosen has to be given back. One with nothing left to evict may as well go. */
  stop(about: Case): Blocker | undefined {
    const { phase, launch } = about.machine.record!;
    if (phase !== 'waiting') return podsToMove(this.scene, about).length > 0 ? this.#first(LASTING, about) : undefined;
    return this.#first(this.#beforeDraining, about) ?? (launch.length === 0 ? this.delay(about) : undefined);
  }

  /** Why it has to wait a little, which is cheaper than to lose its replacements. */
  delay = (about: Case) => this.#first(PASSING, about);

  #first(controls: readonly Control[], about: Case): Blocker | undefined {
    for (const control of controls) {
      const blocker = control(this.scene, about);
      if (blocker) return blocker;
    }
    return undefined;
  }
}
