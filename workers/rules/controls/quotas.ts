// What nodes use up by going: the hour's nodes and evictions, and the one place of a canary.
import type { Blocker } from '../../../protocol/command.ts';
import type { Machine } from '../machines.ts';
import { held, HOUR_MS, podsToMove, type Case, type Scene } from './control.ts';
import { heldInStage, needsCanary, waitForCanary } from './stages.ts';

/** As many as the ConfigMap keeps. Past that nothing starts, since what is forgotten could be spent twice. */
export const MOST_CHARGES = 1500;

type Charge = { key?: string; at: number; nodes: number; evictions: number };
type Account = { charges: Charge[]; nodes: number; evictions: number; drifting: string[] };

const RATES = [
  ['rates.nodesPerHour', 'nodes'],
  ['rates.evictionsPerHour', 'evictions'],
] as const;

export const hasRates = ({ settings }: Machine) => RATES.some(([control]) => settings[control] !== null);

/** A node that is given back and taken again is charged again. */
export const chargeKeyOf = ({ record, node }: Machine) => record && `${record.id}/${node?.uid}`;

export class Quotas {
  readonly #scene: Scene;
  #accounts: Map<string | undefined, Account> | undefined;
  #stored = 0;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  /** `evictions` are those of a node that the simulator has put more pods on. */
  refusal(about: Case, evictions?: number): Blocker | undefined {
    const { machine } = about;
    if (!machine.record && needsCanary(this.#scene, about)) {
      const [canary] = this.#accountOf(machine.poolName).drifting;
      if (canary !== undefined) return heldInStage(about, waitForCanary(this.#scene, canary));
    }
    return hasRates(machine) ? this.#overRate(machine, this.#chargeOf(about, evictions)) : undefined;
  }

  /** Returns a function that undoes it. */
  take(about: Case, evictions?: number): (() => void) | undefined {
    const { machine } = about;
    const isCanary = needsCanary(this.#scene, about);
    if (!isCanary && !hasRates(machine)) return undefined;
    const [account, charge] = [this.#accountOf(machine.poolName), this.#chargeOf(about, evictions)];
    enter(account, charge);
    if (isCanary) account.drifting.push(machine.name);
    return () => {
      account.charges.pop();
      account.nodes -= charge.nodes;
      account.evictions -= charge.evictions;
      if (isCanary) account.drifting.pop();
    };
  }

  #chargeOf(about: Case, evictions = podsToMove(this.#scene, about).length): Charge {
    const { machine, occasion } = about;
    return { key: chargeKeyOf(machine), at: this.#scene.now, nodes: occasion === 'misplaced' ? 0 : 1, evictions };
  }

  #overRate({ settings, poolName }: Machine, wanted: Charge): Blocker | undefined {
    const account = this.#accountOf(poolName);
    const own = wanted.key === undefined ? undefined : account.charges.find(({ key }) => key === wanted.key);
    for (const [control, unit] of RATES) {
      const [limit, used] = [settings[control], account[unit] - (own?.[unit] ?? 0)];
      if (limit === null || wanted[unit] === 0) continue;
      const hold = { code: 'rate', control, ...(poolName && { object: poolName }) } as const;
      if (this.#stored >= MOST_CHARGES && !own)
        return held({ ...hold, says: 'ebb can count no more removals in this hour', until: wanted.at + HOUR_MS });
      if (used + wanted[unit] <= limit) continue;
      if (wanted[unit] > limit)
        return held({
          ...hold,
          says: `its pool allows ${limit} ${unit} an hour`,
          lifts: `when that is ${wanted[unit]}`,
        });
      let over = used + wanted[unit] - limit;
      const freeing = account.charges.find((charge) => charge !== own && (over -= charge[unit]) <= 0)!;
      const says = `its pool has used ${used} of ${limit} ${unit} an hour`;
      return held({ ...hold, says, until: freeing.at + HOUR_MS });
    }
    return undefined;
  }

  #accountOf(pool: string | undefined): Account {
    if (!this.#accounts) this.#open();
    let account = this.#accounts!.get(pool);
    if (!account) this.#accounts!.set(pool, (account = { charges: [], nodes: 0, evictions: 0, drifting: [] }));
    return account;
  }

  /** A node counts from when its command is admitted, so that nothing is launched for one that could not go. */
  #open(): void {
    const { history, machines, now } = this.#scene;
    this.#accounts = new Map();
    const stored = new Map(Object.entries(history.charges).filter(([, { at }]) => now < at + HOUR_MS));
    for (const [key, charge] of [...stored].sort(([, a], [, b]) => a.at - b.at))
      enter(this.#accountOf(charge.pool || undefined), { key, ...charge });
    this.#stored = stored.size;
    for (const machine of machines) {
      const { name, record, poolName } = machine;
      if (record?.reason === 'drifted') this.#accountOf(poolName).drifting.push(name);
      if (!record || !hasRates(machine) || stored.has(chargeKeyOf(machine)!)) continue;
      enter(this.#accountOf(poolName), this.#chargeOf({ machine, occasion: record.reason }));
      this.#stored++;
    }
  }
}

function enter(account: Account, charge: Charge): void {
  account.charges.push(charge);
  account.nodes += charge.nodes;
  account.evictions += charge.evictions;
}
