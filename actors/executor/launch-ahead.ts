// How far launches may run ahead of the budget.
import type { Resources } from '../../protocol/cluster/scheduling.ts';
import { offeringKey } from '../../protocol/cluster/state.ts';
import type { Blocker, Launch } from '../../protocol/command.ts';
import { INSTANCE_TYPE } from '../../protocol/names.ts';
import { append } from '../../workers/rules/label-index.ts';
import type { View } from './view.ts';

const total = (all: Resources[], resource: string) =>
  all.reduce((sum, each) => sum + (resource === 'nodes' ? 1 : (each[resource] ?? 0)), 0);

export class LaunchAhead {
  readonly #view: View;
  /** Replacements not yet in use, by pool: no node of their command has begun to drain. */
  readonly #unused = new Map<string, Launch[]>();
  /** Pools in which a command has had to wait. Smaller ones must not overtake it for ever. */
  readonly #full = new Set<string>();
  readonly #unlaunched: string | undefined;
  #sizes?: Map<string | null | undefined, Resources>;

  constructor(view: View) {
    this.#view = view;
    const records = view.removals.map(({ record }) => record);
    const begun = new Set(records.filter(({ phase }) => phase !== 'waiting').map(({ id }) => id));
    const unbegun = new Map(records.filter(({ id }) => !begun.has(id)).map(({ id, launch }) => [id, launch]));
    const launches = [...unbegun.values()].flat();
    for (const launch of launches) append(this.#unused, launch.pool, launch);
    this.#unlaunched =
      launches.find(({ name }) => !view.claim(name)?.providerId)?.name ??
      view.machines.find(({ claim, deleting }) => claim?.command && !claim.providerId && !deleting)?.name;
  }

  /** Counts the launches in, unless they must wait. `budget` is that of the nodes that they replace. */
  take(launches: Launch[], budget: number): Blocker | undefined {
    const refusal = launches.map((launch) => this.#backoff(launch)).find(Boolean);
    if (refusal) return refusal;
    if (this.#unlaunched)
      return { code: 'in-progress', message: `replacement ${this.#unlaunched} has not launched yet` };
    const pools = new Set(launches.map(({ pool }) => pool));
    for (const pool of pools) {
      const added = launches.filter((launch) => launch.pool === pool);
      if (!this.#full.has(pool) && this.#hasRoom(pool, added, budget)) continue;
      this.#full.add(pool);
      return { code: 'budget', message: `pool ${pool} has as many replacements waiting as it may`, object: pool };
    }
    for (const launch of launches) append(this.#unused, launch.pool, launch);
    return undefined;
  }

  #backoff(launch: Launch): Blocker | undefined {
    const [pool, offering] = [launch.pool, offeringKey(launch)];
    const failed = this.#view.backoff('failedPools', pool);
    if (failed) return { code: 'backoff', message: `pool ${pool} is backing off: ${failed}`, object: pool };
    const soldOut = this.#view.backoff('soldOut', offering);
    return soldOut
      ? { code: 'backoff', message: `${offering} is backing off: ${soldOut}`, object: offering }
      : undefined;
  }

  #hasRoom(pool: string, added: Launch[], budget: number): boolean {
    const unused = this.#unused.get(pool) ?? [];
    // One command can always go, or a large one never would.
    if (unused.length === 0) return true;
    const ahead = [...unused, ...added];
    if (ahead.length > 2 * budget) return false;
    const limits = Object.entries(this.#view.state.tables.pools.get(pool)?.limits ?? {});
    if (limits.length === 0) return true;
    const names = new Set(unused.map(({ name }) => name));
    const inUse = this.#view.machines.flatMap(({ claim, deleting }) =>
      claim?.pool === pool && !deleting && !names.has(claim.name) ? [claim.capacity] : [],
    );
    const sizes = ahead.map((launch) => this.#sizeOf(launch));
    // The other half is left to Karpenter, for pods that go pending meanwhile.
    return limits.every(
      ([resource, limit]) => 2 * total(sizes, resource) <= Math.max(0, limit - total(inUse, resource)),
    );
  }

  /** The largest machine that the launch may turn out to be. */
  #sizeOf({ instanceType, alternatives, requests }: Launch): Resources {
    const { machines, state } = this.#view;
    const sizes = (this.#sizes ??= new Map([
      ...machines.flatMap(({ claim }) =>
        claim?.providerId ? [[claim.labels[INSTANCE_TYPE], claim.capacity] as const] : [],
      ),
      ...state.catalog.types.flatMap(({ name, capacity }) => (capacity.cpu ? [[name, capacity] as const] : [])),
    ]));
    const largest = { ...requests };
    for (const type of [instanceType, ...alternatives]) {
      for (const [resource, amount] of Object.entries(sizes.get(type) ?? {})) {
        largest[resource] = Math.max(largest[resource] ?? 0, amount);
      }
    }
    return largest;
  }
}
