// The latest word of each selector, and the one queue of commands that they add up to.
import { Deprovisioner, Reason, type Command, type Proposal } from '../../protocol/command.ts';
import { PATIENCE } from './limits.ts';

export type Position = Proposal['basedOn'];
export type Proposed = { command: Command; original: Command; proposal: Proposal };

const REASON: Record<Deprovisioner, Reason> = {
  expiration: 'expired',
  drift: 'drifted',
  emptiness: 'empty',
  consolidation: 'underutilized',
};
const rank = ({ command }: Proposed) => Reason.options.indexOf(command.reason);
const namesIn = (commands: Command[]) => commands.flatMap(({ remove }) => remove.map(({ name }) => name));

export const reaches = (a: Position, b: Position) => a.epoch === b.epoch && a.revision >= b.revision;

/** Launches are sized for all of a command's nodes; any part of a command with none is a command too. */
export function restrict(command: Command, keep: (node: Command['remove'][number]) => boolean): Command | undefined {
  const remove = command.remove.filter(keep);
  if (remove.length === command.remove.length) return command;
  return remove.length > 0 && command.launch.length === 0 ? { ...command, remove } : undefined;
}

export class Proposals {
  /** Changes with every proposal. */
  version = 0;
  readonly #latest = new Map<Deprovisioner, { proposal: Proposal; at: number }>();
  /** When each node was first proposed by a deprovisioner other than consolidation. */
  readonly #firstProposed = new Map<Deprovisioner, Map<string, { basedOn: Position; at: number }>>();
  readonly #refused = new WeakSet<Command>();
  /** Since when consolidation's commands for a node have been refused. */
  readonly #planRefused = new Map<string, number>();

  receive(proposal: Proposal, now: number): void {
    const { from, commands, basedOn } = proposal;
    this.#latest.set(from, { proposal, at: now });
    this.version++;
    const names = new Set(namesIn(commands));
    if (from === 'consolidation') {
      for (const name of this.#planRefused.keys()) if (!names.has(name)) this.#planRefused.delete(name);
    } else {
      const earlier = this.#firstProposed.get(from);
      this.#firstProposed.set(
        from,
        new Map([...names].map((name) => [name, earlier?.get(name) ?? { basedOn, at: now }])),
      );
    }
  }

  refuse({ original, proposal }: Proposed, now: number): void {
    this.#refused.add(original);
    if (proposal.from !== 'consolidation') return;
    for (const name of namesIn([original])) if (!this.#planRefused.has(name)) this.#planRefused.set(name, now);
  }

  get areEmpty(): boolean {
    return [...this.#latest.values()].every(({ proposal }) => proposal.commands.length + proposal.marks.length === 0);
  }

  areAllIn(now: number): boolean {
    return this.#current(now).length === Deprovisioner.options.length;
  }

  /** The nodes that are due to go, each with its reason as far as the proposals tell. */
  marks(now: number): Map<string, Reason> {
    const current = this.#current(now).reverse();
    const reasons = new Map(current.flatMap(({ from, marks }) => marks.map((name) => [name, REASON[from]] as const)));
    for (const { reason, remove } of current.flatMap(({ commands }) => commands)) {
      for (const { name } of remove) if (reasons.has(name)) reasons.set(name, reason);
    }
    return reasons;
  }

  /**
   * Consolidation's commands in their own order, and by precedence among them the others' for the nodes that it leaves
   * out. `planning` says whether consolidation is switched on.
   */
  queue(position: Position, planning: boolean, now: number): Proposed[] {
    const mayGoAlone = this.#leftOut(planning, now);
    const queues: Record<'plan' | 'own', Proposed[]> = { plan: [], own: [] };
    for (const proposal of this.#current(now).filter(({ basedOn }) => reaches(position, basedOn))) {
      const isPlan = proposal.from === 'consolidation';
      for (const original of proposal.commands.filter((command) => !this.#refused.has(command))) {
        const command = isPlan ? original : restrict(original, ({ name }) => mayGoAlone(name, original, proposal));
        if (command) queues[isPlan ? 'plan' : 'own'].push({ command, original, proposal });
      }
    }
    const { plan, own } = queues;
    const merged: Proposed[] = [];
    let taken = 0;
    for (const planned of plan) {
      while (taken < own.length && rank(own[taken]!) < rank(planned)) merged.push(own[taken++]!);
      merged.push(planned);
    }
    return [...merged, ...own.slice(taken)];
  }

  /** In order of precedence. */
  #current(now: number): Proposal[] {
    return Deprovisioner.options.flatMap((from) => {
      const latest = this.#latest.get(from);
      return latest && now - latest.at < PATIENCE.proposalMs ? [latest.proposal] : [];
    });
  }

  #leftOut(planning: boolean, now: number) {
    const latest = this.#latest.get('consolidation');
    const plan = latest && now - latest.at < PATIENCE.plannerMs ? latest.proposal : undefined;
    const covered = new Set(plan && [...plan.marks, ...namesIn(plan.commands)]);
    return (name: string, { moves, launch }: Command, { from }: Proposal): boolean => {
      if (covered.has(name)) return now - (this.#planRefused.get(name) ?? now) >= PATIENCE.plannerMs;
      if (!planning || moves.length + launch.length === 0) return true;
      // Planning the end state takes longest, so it gets a chance to find a cheaper shape.
      const first = this.#firstProposed.get(from)!.get(name)!;
      return now - first.at >= PATIENCE.plannerMs || (plan !== undefined && reaches(plan.basedOn, first.basedOn));
    };
  }
}
