// Takes each node of a command through its phases, at its own pace.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import type { CommandRecord } from '../../protocol/command.ts';
import { allowance, type Places } from '../../workers/rules/budgets.ts';
import { driftOf } from '../../workers/rules/drift.ts';
import { groupOf, isTakenByAutoscaler } from '../../workers/rules/machines.ts';
import { budgetsOf } from '../../workers/rules/pace.ts';
import { needsEviction } from '../../workers/rules/vetoes.ts';
import { holdsNode, isDrained, recordOf } from './api.ts';
import { podsOn } from './pods-on.ts';
import { INSPECTION, UNWANTED_MS } from './limits.ts';
import { step, type Observed } from './removal.ts';
import { readiness, unpaid, type Readiness } from './replacements.ts';
import type { Term } from './term.ts';
import { giveBack } from './undo.ts';
import type { Removal, View } from './view.ts';
import { isMoving, Watchdog, type Watch } from './watchdog.ts';

/** How often a pass asks what is slow to find out and need not be known at once. */
const GLANCE_MS = 1000;

/** The nodes that need the simulator's word to go on. */
export type Due = { start: Removal[]; drain: Removal[] };

function vetoOf(removal: Removal, pods: PodFact[], view: View): string | undefined {
  const { reason, phase } = removal.record;
  const veto =
    view.nodeVeto(removal, reason) ??
    view.podVeto(removal, pods) ??
    view.controls.stop({ machine: removal, occasion: reason, pods });
  if (veto) return veto.message;
  const arrival = pods.find(phase === 'deleting' && removal.node.ready ? holdsNode : needsEviction);
  if (arrival && (reason === 'empty' || phase === 'deleting')) return `${arrival.key} has landed on it`;
  if (phase !== 'waiting') return undefined;
  // A change to the pool that is rolled back ends the drift.
  return reason === 'drifted' && !driftOf(removal) ? 'it is no longer drifted' : view.backingOff(removal)?.message;
}

export class Removals {
  readonly watchdog = new Watchdog();
  readonly #term: Term;
  /** Nodes whose drain taint this term has sent, until they have their place. */
  readonly #tainted = new Set<string>();

  constructor(term: Term) {
    this.#term = term;
  }

  /** Starts every step that needs no simulation. */
  reconcile(view: View): Due {
    const { io, jobs, progressAt, beganAt } = this.#term;
    for (const { name, record, poolName } of this.watchdog.follow(view)) {
      progressAt.set(poolName, view.now);
      io.reporter.outcome(name, record, 'removed', record.phase === 'deleting' ? record.reason : 'somebody deleted it');
    }
    this.#confirmPlaces(view);
    const due: Due = { start: [], drain: [] };
    const moving = new Map<string, boolean>();
    const commands = new Map<string, Readiness>();
    for (const removal of view.removals) {
      const { name, record } = removal;
      const watch = this.watchdog.of(removal)!;
      const kind = `${record.id}/${record.phase}`;
      const replacements = commands.get(kind) ?? unpaid(record, view, this.#term) ?? readiness(record, view, beganAt);
      commands.set(kind, replacements);
      const run = (work: () => Promise<unknown>) => jobs.run(`node/${name}`, work);
      const action = step(this.#observe(removal, watch, replacements, view, moving), view.now);
      const isDelayed = () => view.controls.delay({ machine: removal, occasion: record.reason });
      switch (action.next) {
        case 'wait':
          break;
        case 'start':
          if (!isDelayed()) due.start.push(removal);
          break;
        case 'drain':
          if (!isDelayed()) due.drain.push(removal);
          if (view.now - watch.inspectedAt! >= INSPECTION.repeatMs) run(() => this.#inspect(removal, watch));
          break;
        case 'inspect':
          run(() => this.#inspect(removal, watch));
          break;
        case 'finish':
          run(() => this.advance(removal, 'deleting'));
          break;
        case 'delete':
          run(() => this.#delete(removal, watch));
          break;
        case 'giveUp':
          // The group may be at its least size, and then the next node would be drained in vain too.
          this.#term.backOff('failedPools', removal.poolName!, `${name}: ${action.why}`, UNWANTED_MS);
          run(() => this.#giveBack(removal, watch, action.why));
          break;
        case 'giveBack':
          if (typeof replacements === 'object' && replacements.blame) {
            this.#term.backOff(...replacements.blame, replacements.failed);
          }
          run(() => this.#giveBack(removal, watch, action.why));
      }
    }
    return due;
  }

  /** One write sets the phase and the taint. The place is held from before it is sent. */
  advance({ name, poolName, record: from }: Removal, phase: 'draining' | 'deleting'): Promise<void> {
    const { io, unseen } = this.#term;
    const record: CommandRecord = { ...from, phase, since: io.clock.now() };
    if (phase === 'draining') this.#tainted.add(name);
    return unseen.intend([name], record, async () => {
      const written = await unseen.editNode(name, (node) => {
        const found = recordOf(node);
        const unchanged = found?.id === from.id && found.phase === from.phase && !node.deleting;
        const mayGoOn = phase === 'draining' ? !this.#term.isPaused(poolName, from.reason) : isDrained(node);
        return unchanged && mayGoOn ? { record, drained: true } : undefined;
      });
      if (recordOf(written)?.phase === phase) io.reporter.phase(name, record, phase);
    });
  }

  /**
   * Another leader's taint, or one that was given up for lost, may land after a place was counted as free. A watch keeps
   * its order, so a snapshot that shows a taint shows all earlier ones, and the later node can wait. Where our taint and
   * another's show together, there is no telling which was first, so neither is placed unless all fit.
   */
  #confirmPlaces(view: View): void {
    const unplaced = view.removals.filter((one) => one.record.phase === 'draining' && !this.watchdog.of(one)!.placed);
    const shown = unplaced.filter(({ node }) => isDrained(node));
    const isContested = new Set(shown.map(({ name }) => this.#tainted.has(name))).size > 1;
    for (const name of this.#tainted) if (!unplaced.some((one) => one.name === name)) this.#tainted.delete(name);
    let places: Places | undefined;
    for (const removal of shown) {
      places ??= view.places(isContested ? undefined : new Set(unplaced));
      const isOutAnyway = removal.deleting || !removal.node.ready;
      this.watchdog.of(removal)!.placed = isOutAnyway || places.take(removal, removal.record.reason);
    }
  }

  #observe(
    removal: Removal,
    watch: Watch,
    replacements: Readiness,
    view: View,
    moving: Map<string, boolean>,
  ): Observed {
    const { unseen, progressAt } = this.#term;
    const { name, node, poolName, record } = removal;
    // Most nodes only wait, and theirs are read again from the API before any pod is evicted.
    const looksAtPods = record.phase !== 'waiting' || view.now - watch.clearAt >= GLANCE_MS;
    const pods = looksAtPods ? view.pods.on(name) : [];
    const holding = watch.holding(removal, pods, view.now);
    const veto = watch.veto ?? vetoOf(removal, pods, view);
    if (looksAtPods && veto === undefined) watch.clearAt = view.now;
    if (record.phase !== 'waiting' && view.now - watch.activeAt >= GLANCE_MS && isMoving(holding, view, moving)) {
      progressAt.set(poolName, (watch.activeAt = view.now));
    }
    const isLeft = !removal.claim && record.phase === 'deleting';
    const waitingSince = Math.max(record.since, progressAt.get(poolName) ?? this.#term.beganAt);
    return {
      record,
      leaving: removal.deleting || unseen.latest(node).deleting || (isLeft && isTakenByAutoscaler(removal)),
      writing: unseen.isWriting(name),
      veto,
      replacements,
      taint: !isDrained(unseen.latest(node)) ? 'absent' : watch.placed ? 'shown' : 'written',
      pods: holding.length,
      inspectedAt: watch.inspectedAt,
      stuck: watch.stuck,
      evictedAt: watch.evictedAt,
      activeAt: record.phase === 'waiting' ? waitingSince : watch.activeAt,
      giveBackAfterMs: removal.pool?.giveBackAfterMs,
    };
  }

  /** Judges the node again from the API itself. Resolves to whether it may go on. */
  async #inspect(removal: Removal, watch: Watch): Promise<boolean> {
    const { io, unseen, evictions } = this.#term;
    const { name, record } = removal;
    const at = io.clock.now();
    const [node, pods, claim, claimsPool] = await Promise.all([
      unseen.editNode(name, () => undefined),
      podsOn(io.kube, name),
      removal.claim && io.provider.claim(removal.claim.name),
      removal.claim && io.provider.pool(removal.claim.pool),
      record.phase === 'deleting' && this.#term.pauses.read(),
    ]);
    const found = recordOf(node);
    // The read has corrected the view, so the next pass knows what to do.
    if (!node || node.deleting || found?.id !== record.id || found.phase !== record.phase || !isDrained(node))
      return false;
    if (removal.claim && (claim?.uid !== removal.claim.uid || claim.deleting)) {
      unseen.terminated(removal.claim);
      return false;
    }
    const view = this.#term.view();
    const pool = claim ? claimsPool : groupOf(node, view.state.policy);
    const frozen = pool && allowance(budgetsOf(pool, view.state.policy), record.reason, 1, view.now) === 0;
    watch.veto ??= vetoOf({ ...removal, node, claim, pool }, pods, view);
    watch.veto ??= frozen ? `the budget of pool ${pool.name} is now 0` : undefined;
    evictions.survived(pods.filter(needsEviction), at);
    if (watch.veto === undefined) watch.inspected(pods, at);
    return watch.veto === undefined;
  }

  /** The one step that cannot be undone, so nothing comes between the last look and it. */
  async #delete(removal: Removal, watch: Watch): Promise<void> {
    if (!(await this.#inspect(removal, watch)) || !this.#term.trusted) return;
    await this.#term.io.provider.terminate(removal.claim!);
    this.#term.unseen.terminated(removal.claim!);
  }

  async #giveBack({ name, node, claim, record }: Removal, watch: Watch, why: string): Promise<void> {
    const { io, unseen } = this.#term;
    // A delete that was never answered may have worked, and a machine that is shutting down must not get pods.
    if (record.phase === 'deleting' && claim && ((await io.provider.claim(claim.name))?.deleting ?? true)) {
      return unseen.terminated(claim);
    }
    watch.veto ??= why;
    this.#term.backOff('givenBack', node.uid, why);
    // Once the taint is off, only the note tells a successor that it has evictions from this node to catch up with.
    if (record.phase !== 'waiting') await this.#term.memory.stored(io.clock, io.signal);
    const hands = { kube: io.kube, editNode: unseen.editNode };
    for (const pod of await giveBack(hands, name, (found) => recordOf(found)?.id === record.id))
      this.#term.evictions.refused(pod);
    if (!unseen.latest(node).deleting) io.reporter.outcome(name, record, 'kept', why);
  }
}
