// Whether a command's replacements are up, and what becomes of those that outlive their command.
import type { ClaimFact } from '../../protocol/cluster/facts.ts';
import { offeringKey } from '../../protocol/cluster/state.ts';
import type { CommandRecord, Launch } from '../../protocol/command.ts';
import type { Places } from '../../workers/rules/budgets.ts';
import type { Machine } from '../../workers/rules/machines.ts';
import { spendingLimit } from '../../workers/rules/saving.ts';
import { holdsNode, isDrained } from './api.ts';
import { PATIENCE } from './limits.ts';
import type { Topic } from './memory.ts';
import type { Term } from './term.ts';
import { discard } from './undo.ts';
import type { View } from './view.ts';

/** `blame` is what should not be tried again for a while. */
export type Failed = { failed: string; blame?: [Topic, string] };
export type Readiness = 'ready' | 'booting' | Failed;

function readinessOf(launch: Launch, { phase, since }: CommandRecord, view: View, termBeganAt: number): Readiness {
  const [claim, machine] = [view.claim(launch.name), view.machineOfClaim(launch.name)];
  const failed = (how: string, blame?: Failed['blame']) => ({ failed: `replacement ${launch.name} ${how}`, blame });
  const offering: Failed['blame'] = ['soldOut', offeringKey(launch)];
  if (!claim || claim.deleting || machine?.deleting) {
    // Karpenter deletes a claim for which there is no capacity. But a predecessor may have died before it made one.
    const neverLaunched = !claim?.providerId && phase === 'waiting' && since >= termBeganAt;
    return neverLaunched ? failed('was deleted before it launched', offering) : failed('is gone');
  }
  if (machine?.initialized && machine.node?.ready) return 'ready';
  const age = view.now - since;
  if (!claim.providerId && age >= PATIENCE.launchMs) return failed('did not launch in time', offering);
  if (machine?.initialized || age < PATIENCE.initializeMs) return 'booting';
  return failed('launched but never became ready', ['failedPools', launch.pool]);
}

export function readiness(record: CommandRecord, view: View, termBeganAt: number): Readiness {
  const all = record.launch.map((launch) => readinessOf(launch, record, view, termBeganAt));
  return all.find((one) => typeof one === 'object') ?? (all.includes('booting') ? 'booting' : 'ready');
}

/**
 * Guarantee 5, once a node of the command has been given back: the rest must still pay for the launches. A replacement
 * that has pods, or soon will, stays in any case, and then every node that goes is a gain.
 */
export function unpaid(
  { id, launch, paidBy = [] }: CommandRecord,
  view: View,
  { evictions }: Term,
): Failed | undefined {
  const machines = paidBy.flatMap((name) => view.machine(name) ?? []);
  const going = machines.filter(({ record, deleting }) => deleting || record?.id === id);
  const kept = machines.find((machine) => !going.includes(machine));
  if (!kept) return undefined;
  const replacements = launch.flatMap(({ name }) => view.machineOfClaim(name) ?? []);
  if (replacements.some(({ name }) => view.pods.on(name).some(holdsNode)) || evictions.anyFrom(paidBy))
    return undefined;
  const spent = launch.reduce((sum, { price }) => sum + (price ?? Infinity), 0);
  const freed = going.reduce((sum, machine) => sum + (view.priceOf(machine) ?? 0), 0);
  return spent <= spendingLimit(freed) ? undefined : { failed: `without ${kept.name} its command would not save 10%` };
}

/** Successors of evicted pods may yet come to an empty replacement, for this long at most. */
const ARRIVAL_MS = 60_000;
const LEAST_WAIT_MS = 1000;

/** Replacements whose command has ended: one that is in use becomes an ordinary node, and an empty one goes. */
export class Orphans {
  readonly #term: Term;
  #since = new Map<string, number>();
  /** Claims that were dealt with, until the snapshot says so too. */
  readonly #settled = new Set<string>();

  constructor(term: Term) {
    this.#term = term;
  }

  reconcile(view: View): void {
    // A record that cannot be read may be any replacement's.
    if (view.machines.some(({ node }) => node?.record === 'unreadable')) return;
    const inFlight = new Set(view.removals.map(({ record }) => record.id));
    const orphans = view.machines.filter(
      ({ claim, record, deleting }) => claim?.command && !inFlight.has(claim.command) && !record && !deleting,
    );
    this.#since = new Map(orphans.map(({ claim }) => [claim!.uid, this.#since.get(claim!.uid) ?? view.now]));
    for (const uid of this.#settled) if (!this.#since.has(uid)) this.#settled.delete(uid);
    let places: Places | undefined;
    for (const machine of orphans) {
      const claim = machine.claim!;
      const key = `claim/${claim.name}`;
      if (this.#settled.has(claim.uid) || !this.#term.jobs.isFree(key)) continue;
      if (this.#isInUse(machine, view)) this.#term.jobs.run(key, () => this.#keep(claim));
      else if (this.#mayGo(machine, view, (places ??= view.places())))
        this.#term.jobs.run(key, () => this.#discard(claim));
    }
  }

  /** One that still has the taint of a discard that was cut short must go through the discard again. */
  #isInUse({ name, node }: Machine, view: View): boolean {
    return node !== undefined && !isDrained(this.#term.unseen.latest(node)) && view.pods.on(name).some(holdsNode);
  }

  #mayGo(machine: Machine, view: View, places: Places): boolean {
    if (!machine.initialized) return true;
    const waited = view.now - this.#since.get(machine.claim!.uid)!;
    const podsOnTheirWay = this.#term.evictions.open > 0 || view.removals.length > 0;
    if (waited < (podsOnTheirWay ? ARRIVAL_MS : LEAST_WAIT_MS)) return false;
    // It waits for a place like any node, but a freeze must not leave it running.
    return places.take(machine, 'empty') || view.nodeVeto(machine, 'empty') !== undefined || waited >= PATIENCE.poolMs;
  }

  async #keep(claim: ClaimFact): Promise<void> {
    await this.#term.io.provider.keep(claim);
    this.#settled.add(claim.uid);
  }

  async #discard(claim: ClaimFact): Promise<void> {
    const { io, unseen, discarding } = this.#term;
    discarding.add(claim.name);
    try {
      if (await discard({ ...io, editNode: unseen.editNode }, claim.name)) {
        unseen.terminated(claim);
        io.log.info({ id: claim.command }, `removed the idle replacement ${claim.name}`);
      }
      this.#settled.add(claim.uid);
    } finally {
      discarding.delete(claim.name);
    }
  }
}
