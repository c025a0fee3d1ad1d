// Turns proposed commands into recorded ones: one batch at a time, each command whole or not at all.
import { createHash } from 'node:crypto';
import type { Blocker, Command, CommandRecord, Proposal } from '../../protocol/command.ts';
import { mustGo } from '../../workers/rules/reasons.ts';
import { hasStatus } from '../kubernetes/client.ts';
import { recordOf, UNTOUCHED } from './api.ts';
import { chooseBatch } from './batch.ts';
import { inParallel, WIDTH } from './jobs.ts';
import { reaches, type Position, type Proposed } from './proposals.ts';
import type { Order } from './provider.ts';
import type { Term } from './term.ts';
import type { Removal, View } from './view.ts';

const REFUSAL_SHOWN_MS = 15_000;

const idOf = ({ reason, remove }: Command, salt: number) =>
  createHash('sha256')
    .update(JSON.stringify([salt, reason, remove]))
    .digest('hex')
    .slice(0, 10);

const isSame = (a: Proposal, b: Proposal) =>
  a.from === b.from && reaches(a.basedOn, b.basedOn) && reaches(b.basedOn, a.basedOn);

export class Admission {
  readonly #term: Term;
  /** In a dry run, the ids of the decisions that have been published. */
  #announced: Set<string> | undefined;
  readonly #refusals = new Map<string, { blocker: Blocker; at: number }>();
  /** The proposal that launches were last taken from, and the first snapshot that showed them all. */
  #launched: { from?: Proposal; shownAt?: Position } = {};
  #commandsWriting = 0;
  #nextTurn = 0;

  constructor(term: Term, { dryRun }: { dryRun: boolean }) {
    this.#term = term;
    this.#announced = dryRun ? new Set() : undefined;
  }

  reconcile(view: View, startable: Removal[]): void {
    const { io, jobs, unseen, stamp } = this.#term;
    const position = { epoch: io.replica.epoch, revision: io.replica.revision };
    const allShown = this.#commandsWriting === 0 && unseen.claims.size === 0;
    if (allShown && this.#launched.shownAt?.epoch !== position.epoch) this.#launched.shownAt = position;

    jobs.ask('admit', `${stamp}/${io.proposals.version}`, async () => {
      const queue = io.proposals.queue(position, view.state.policy.deprovisioners.consolidation, view.now);
      const { chosen, held } = chooseBatch(view, { queue, startable, knowsLaunches: this.#knowsLaunches });
      for (const [name, { blocker, at }] of this.#refusals) {
        if (view.now - at < REFUSAL_SHOWN_MS && !view.machine(name)?.record) held.set(name, blocker);
        else this.#refusals.delete(name);
      }
      io.reporter.blockers = held;
      if (chosen.some(({ command }) => !this.#announced?.has(idOf(command, 0)))) await this.#judge(chosen);
    });
  }

  readonly #knowsLaunches = (proposal: Proposal) => {
    const { from, shownAt } = this.#launched;
    return (
      (from !== undefined && isSame(from, proposal)) || (shownAt !== undefined && reaches(proposal.basedOn, shownAt))
    );
  };

  async #judge(chosen: Proposed[]): Promise<void> {
    const { io } = this.#term;
    const answers = await this.#term.simulate('admit', { commands: chosen.map(({ command }) => command) });
    if (!this.#term.trusted) return;
    const view = this.#term.view();
    for (const [index, answer] of answers.entries()) {
      const proposed = chosen[index]!;
      if ('refused' in answer) {
        io.proposals.refuse(proposed, view.now);
        for (const { name } of proposed.command.remove)
          this.#refusals.set(name, { blocker: answer.refused, at: view.now });
        io.log.debug({ from: proposed.proposal.from }, `refused a command: ${answer.refused.message}`);
      } else if (this.#announced) this.#announce(this.#announced, answer.admitted, view);
      else this.#admit(answer.admitted, proposed.proposal, view);
    }
  }

  #announce(announced: Set<string>, command: Command, view: View): void {
    const id = idOf(command, 0);
    if (!announced.has(id)) this.#term.io.reporter.decision(id, command, view);
    announced.add(id);
    // The oldest go first. A set this large has outlived the nodes that they named.
    if (announced.size > 2 * view.machines.length) announced.delete(announced.values().next().value!);
  }

  /** From here on the command counts, though its writes have yet to be sent. */
  #admit(admitted: Command, proposal: Proposal, view: View): void {
    const { io, jobs, unseen, progressAt } = this.#term;
    const id = idOf(admitted, view.now);
    const launch = admitted.launch.map((one, index) => ({ ...one, name: io.provider.claimName(one.pool, id, index) }));
    const command = { ...admitted, launch };
    // Nodes take their turns oldest first, so each is a millisecond younger than the one that the plan puts before it.
    const since = Math.max(view.now, this.#nextTurn);
    this.#nextTurn = since + command.remove.length;
    const record: CommandRecord = { version: 1, id, reason: command.reason, phase: 'waiting', since, launch };
    const names = command.remove.map(({ name }) => name);
    if (launch.length > 0 && !mustGo(command.reason)) record.paidBy = names;
    const pools = [...new Set(names.map((name) => view.machine(name)?.poolName))];
    for (const pool of pools) progressAt.set(pool, view.now);
    const isPaused = () => pools.some((pool) => this.#term.isPaused(pool, command.reason));
    if (launch.length > 0) {
      this.#launched = { from: proposal };
      this.#commandsWriting++;
    }
    jobs.run(`command/${id}`, () =>
      unseen
        .intend(names, record, () => this.#write(command, record, isPaused))
        .finally(() => launch.length > 0 && this.#commandsWriting--),
    );
  }

  /** Records first, so that no machine is ever bought for a command that a successor would not find. */
  async #write(command: Command, record: CommandRecord, isPaused: () => boolean): Promise<void> {
    const { io, unseen } = this.#term;
    const orders: Order[] = [];
    for (const prepared of await Promise.all(command.launch.map((one) => io.provider.prepare(one, record.id)))) {
      if ('refused' in prepared) return this.#drop(command, prepared.refused);
      orders.push(prepared.order);
    }

    let changed: string | undefined;
    await inParallel([...command.remove.entries()], WIDTH, async ([turn, { name, uid }]) => {
      const own = { ...record, since: record.since + turn };
      const written = await unseen.editNode(name, (node) =>
        node.uid === uid && !node.record && !node.deleting && !node.optOut && !isPaused()
          ? { record: own, marked: true }
          : undefined,
      );
      if (recordOf(written)?.id !== record.id) changed = name;
    });
    if (changed !== undefined || isPaused()) {
      if (!isPaused()) this.#drop(command, `${changed} changed while its command was being recorded`);
      return inParallel(command.remove, WIDTH, ({ name }) =>
        unseen.editNode(name, (node) => (recordOf(node)?.id === record.id ? UNTOUCHED : undefined)),
      );
    }

    io.reporter.decision(record.id, command, this.#term.view());
    const waitsFor = orders.length > 0 ? 'its replacements' : 'its turn';
    for (const { name } of command.remove) io.reporter.phase(name, record, `waiting for ${waitsFor}`);
    await inParallel([...orders.entries()], WIDTH, async ([index, order]) => {
      try {
        unseen.created(await order());
      } catch (error) {
        if (hasStatus(error, 400, 403, 422))
          this.#term.backOff('failedPools', command.launch[index]!.pool, error.message);
        throw error;
      }
    });
  }

  #drop({ remove }: Command, why: string): void {
    for (const { uid } of remove) this.#term.backOff('givenBack', uid, why);
    this.#term.io.log.info({ nodes: remove.map(({ name }) => name) }, `dropped a command: ${why}`);
  }
}
