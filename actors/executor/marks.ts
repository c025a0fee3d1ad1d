// Keeps the soft taint on the nodes that are due to go, so that no pod is moved onto one and then moved again.
import type { Reason } from '../../protocol/command.ts';
import { closedAt } from '../../workers/rules/controls/jobs.ts';
import { unusedReplacements, type Machine } from '../../workers/rules/machines.ts';
import { isDrained, isMarked } from './api.ts';
import { Closings } from './controls/closings.ts';
import { WIDTH } from './jobs.ts';
import { PATIENCE } from './limits.ts';
import type { Term } from './term.ts';
import type { View } from './view.ts';

export class Marks {
  readonly #term: Term;
  readonly #closings: Closings;
  /** Since when each mark that the snapshot lacks has been wanted. */
  #missing = new Map<string, number>();
  /** Since when each pool has had marks proposed. */
  #proposedSince = new Map<string | undefined, number>();

  constructor(term: Term) {
    [this.#term, this.#closings] = [term, new Closings(term)];
  }

  /** Whether evictions should wait for marks that are on their way. */
  arePending(now: number): boolean {
    return [...this.#missing.values()].some((since) => now - since < PATIENCE.markMs);
  }

  reconcile(view: View): void {
    const { io, jobs, unseen, beganAt, openedEarly } = this.#term;
    this.#closings.reconcile(view);
    const proposed = io.proposals.marks(view.now);
    const pools = new Set([...proposed.keys()].map((name) => view.machine(name)?.poolName));
    this.#proposedSince = new Map([...pools].map((pool) => [pool, this.#proposedSince.get(pool) ?? view.now]));
    // A predecessor's marks stay until the selectors have been heard, or its plan would be lost with them.
    const listening = view.now - beganAt < PATIENCE.plannerMs && !io.proposals.areAllIn(view.now);
    // Left open, a replacement launched ahead would draw the pods that were to fill the gaps on other nodes.
    const unused = unusedReplacements(view.machines);
    if (unused.length === 0) openedEarly.clear();
    const held = new Set(unused.filter(({ name }) => !openedEarly.has(name)));
    const inFlight = new Set<string | undefined>(view.removals.map(({ record }) => record.id));
    const missing = new Map<string, number>();
    let lanes = WIDTH - jobs.count('mark/');

    for (const machine of view.machines) {
      const { name, node, claim } = machine;
      if (!node || machine.record || machine.deleting || node.record === 'unreadable') continue;
      const latest = unseen.latest(node);
      const due = proposed.get(name) ?? (listening && isMarked(latest) ? 'underutilized' : undefined);
      // A replacement may drift before its command has ended, and the command still needs its room.
      const reason = inFlight.has(claim?.command) ? undefined : due;
      const closed = this.#closings.of(machine, view);
      const marked =
        closed !== undefined ||
        held.has(machine) ||
        (reason !== undefined && this.#mayMark(machine, reason, isMarked(latest), view));
      if (marked && !isMarked(node) && !held.has(machine)) missing.set(name, this.#missing.get(name) ?? view.now);
      // With no record, a drain taint is a leftover, unless it is that of a replacement being discarded.
      const stray = isDrained(latest) && !claim?.command;
      if (
        (marked === isMarked(latest) && closed === closedAt(latest) && !stray) ||
        lanes <= 0 ||
        !jobs.isFree(`mark/${name}`)
      )
        continue;
      lanes--;
      const edit = { marked, closed: closed ?? null, ...(stray && { drained: false }) };
      const isPaused = () => marked && !held.has(machine) && reason && this.#term.isPaused(machine.poolName, reason);
      jobs.run(`mark/${name}`, () =>
        unseen.editNode(name, (found) =>
          found.uid === node.uid && !found.record && !found.deleting && !isPaused() ? edit : undefined,
        ),
      );
    }
    this.#missing = missing;
  }

  #mayMark(machine: Machine, reason: Reason, isOn: boolean, view: View): boolean {
    const pool = machine.poolName;
    const progressAt = Math.max(
      this.#proposedSince.get(pool) ?? view.now,
      this.#term.progressAt.get(pool) ?? -Infinity,
    );
    if (view.now - progressAt >= PATIENCE.poolMs || view.nodeVeto(machine, reason) || view.backingOff(machine))
      return false;
    // Selectors drop a node that gains a vetoed pod, so the pods are looked at only once.
    return isOn || !view.podVeto(machine, view.pods.on(machine.name));
  }
}
