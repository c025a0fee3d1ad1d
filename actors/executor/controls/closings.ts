// Which nodes are closed to new pods until their Jobs end. `Marks` writes the taint.
import { closedAt, isOutwaited, jobsDeadlineOf } from '../../../workers/rules/controls/jobs.ts';
import type { Machine } from '../../../workers/rules/machines.ts';
import type { Term } from '../term.ts';
import type { View } from '../view.ts';

const ASK_EVERY_MS = 5000;

export class Closings {
  readonly #term: Term;
  /** By node UID, the time at which each was closed. Until the first answer, a predecessor's stand. */
  #closed: Map<string, number> | undefined;

  constructor(term: Term) {
    this.#term = term;
  }

  reconcile(view: View): void {
    const { jobs, memory } = this.#term;
    if (!view.state.policy.layers.some(({ settings }) => settings['jobs.nodes']))
      return void (this.#closed = new Map());
    const { now, history } = view.controls.scene;
    const outwaited = view.machines.flatMap((machine) => {
      if (!machine.node) return [];
      const [{ uid }, deadline] = [machine.node, jobsDeadlineOf(machine)];
      return now >= deadline && (history.outwaited[uid]?.at ?? 0) < deadline ? [[uid, { at: now }] as const] : [];
    });
    if (outwaited.length > 0) memory.note({ outwaited: Object.fromEntries(outwaited) }, now);
    jobs.ask('closing', `${Math.floor(now / ASK_EVERY_MS)}`, async () => {
      const nodes = await this.#term.simulate('closing', null);
      const second = Math.floor(now / 1000) * 1000;
      this.#closed = new Map(nodes.map(({ uid, since }) => [uid, since ?? this.#closed?.get(uid) ?? second]));
    });
  }

  /** When the node was closed, if it should be. */
  of(machine: Machine, view: View): number | undefined {
    const since = this.#closed ? this.#closed.get(machine.node!.uid) : closedAt(machine.node!);
    return since === undefined || isOutwaited(view.controls.scene, machine) ? undefined : since;
  }
}
