import type { Budget } from '../../protocol/cluster/facts.ts';
import { DEFAULT_BUDGETS } from '../../protocol/cluster/state.ts';
import type { Reason } from '../../protocol/command.ts';
import { isBeingDrained, unusedReplacements, type Machine } from './machines.ts';
import { isActive } from './schedule.ts';
import { amountOf } from './settings.ts';

/** How many of `size` nodes may be disrupted at once. One budget that cannot be read makes it 0, as in Karpenter. */
export function allowance(budgets: readonly Budget[], reason: Reason, size: number, now: number): number {
  let least = Infinity;
  for (const { nodes, reasons, schedule, durationMs } of budgets) {
    const active = schedule === undefined || isActive(schedule, durationMs ?? 0, now);
    if (!/^\d+%?$/.test(nodes) || active === undefined) return 0;
    if (active && (reasons?.includes(reason) ?? true)) least = Math.min(least, amountOf(nodes, size));
  }
  return least;
}

/** Whatever took it out of service, a node holds a place until it is gone. */
export const holdsPlace = (machine: Machine) =>
  machine.initialized && (!machine.node?.ready || isBeingDrained(machine));

const sparesEmpty = (budget: Budget) => budget.sparesEmpty === true;

type Ledger = { budgets: readonly Budget[]; size: number; holders: Set<Machine>; allowed: Map<Reason, number> };

/** The places in every pool's budget at one moment. Pools are named; plain nodes outside any group share the pool `undefined`. */
export class Places {
  readonly #ledgers = new Map<string | undefined, Ledger>();
  readonly #now: number;
  readonly #isEmpty: (machine: Machine) => boolean;

  constructor(machines: readonly Machine[], now: number, isEmpty: (machine: Machine) => boolean) {
    [this.#now, this.#isEmpty] = [now, isEmpty];
    const unused = new Set(unusedReplacements(machines));
    for (const machine of machines) {
      if (!machine.initialized) continue;
      const ledger = this.#ledgerOf(machine);
      // A launch ahead must not widen the budget, though it holds a place if it fails.
      if (!machine.claim?.terminating && !unused.has(machine)) ledger.size++;
      if (holdsPlace(machine)) ledger.holders.add(machine);
    }
  }

  #ledgerOf({ poolName, budgets: own }: Machine): Ledger {
    let ledger = this.#ledgers.get(poolName);
    if (!ledger) {
      const budgets = own ?? (poolName === undefined ? DEFAULT_BUDGETS : [{ nodes: '0' }]);
      this.#ledgers.set(poolName, (ledger = { budgets, size: 0, holders: new Set(), allowed: new Map() }));
    }
    return ledger;
  }

  /** The whole budget, held or not. */
  allowed(pool: string | undefined, reason: Reason): number {
    const ledger = this.#ledgers.get(pool);
    if (!ledger) return 0;
    if (!ledger.allowed.has(reason))
      ledger.allowed.set(reason, allowance(ledger.budgets, reason, ledger.size, this.#now));
    return ledger.allowed.get(reason)!;
  }

  holders(pool: string | undefined): Machine[] {
    return [...(this.#ledgers.get(pool)?.holders ?? [])];
  }

  free(pool: string | undefined, reason: Reason): number {
    return Math.max(0, this.allowed(pool, reason) - (this.#ledgers.get(pool)?.holders.size ?? 0));
  }

  /** A node that is already out of service needs no second place. */
  canTake(machine: Machine, reason: Reason): boolean {
    const { holders } = this.#ledgerOf(machine);
    return holders.size + (holders.has(machine) ? 0 : 1) <= this.allowedFor(machine, reason);
  }

  /** The whole budget as it applies to this node. */
  allowedFor(machine: Machine, reason: Reason): number {
    const { budgets, size } = this.#ledgerOf(machine);
    if (!budgets.some(sparesEmpty) || !this.#isEmpty(machine)) return this.allowed(machine.poolName, reason);
    return allowance(
      budgets.filter((budget) => !sparesEmpty(budget)),
      reason,
      size,
      this.#now,
    );
  }

  take(machine: Machine, reason: Reason): boolean {
    if (!this.canTake(machine, reason)) return false;
    this.#ledgerOf(machine).holders.add(machine);
    return true;
  }

  /** For planning: the node has gone, and its place is free again. */
  removed(machine: Machine): void {
    const ledger = this.#ledgerOf(machine);
    ledger.holders.delete(machine);
    if (!machine.claim?.terminating) ledger.size--;
    ledger.allowed.clear();
  }

  /** For planning: a replacement has come into use. */
  added(pool: string): void {
    const ledger = this.#ledgers.get(pool);
    if (ledger) ledger.size++;
    ledger?.allowed.clear();
  }
}
