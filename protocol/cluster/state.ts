import { NO_PAUSES, type Pauses } from '../pause.ts';
import type { History } from '../policy/history.ts';
import type { Catalog } from './prices.ts';
import type { Budget, Memory, PodFact, Policy, Row, TableName } from './facts.ts';

/** The key of the single row in the `catalog`, `policy`, `stages` and `memory` tables. */
export const ONLY = '';

export const DEFAULT_POLICY: Policy = {
  layers: [],
  deprovisioners: { expiration: true, drift: true, emptiness: true, consolidation: true },
  scoring: 'LeastAllocated',
};
/** For plain nodes, as for a NodePool that names none. */
export const DEFAULT_BUDGETS: Budget[] = [{ nodes: '10%' }];
export const EMPTY_MEMORY: Memory = { version: 1, soldOut: {}, failedPools: {}, givenBack: {}, cameBack: {} };
export const NO_HISTORY: History = { charges: {}, moved: {}, watched: {}, outwaited: {}, drifts: {} };
const NO_CATALOG: Catalog = { source: 'none', region: null, date: null, builtIn: false, types: [] };

export const offeringKey = (of: { instanceType: string | null; zone: string | null; capacityType: string }) =>
  `${of.instanceType ?? '*'}@${of.zone ?? '*'}/${of.capacityType}`;

/** One row to write, or to delete if it has no `fact`. */
export type Change =
  | { [Table in TableName]: { table: Table; key: string; fact?: Row<Table> } }[TableName]
  | { table: 'pods'; key: string; fact?: PodFact };

type Tables = { readonly [Table in TableName]: Map<string, Row<Table>> };

/** All that is known of one cluster. Facts are never changed in place, so they can key caches. */
export class ClusterState {
  readonly pods = new Map<string, PodFact>();
  readonly tables: Tables = {
    nodes: new Map(),
    claims: new Map(),
    pools: new Map(),
    overlays: new Map(),
    pdbs: new Map(),
    workloads: new Map(),
    services: new Map(),
    namespaces: new Map(),
    volumeClaims: new Map(),
    volumes: new Map(),
    storageClasses: new Map(),
    attachLimits: new Map(),
    departures: new Map(),
    catalog: new Map(),
    policy: new Map(),
    stages: new Map(),
    memory: new Map(),
  };
  /** Rises with every change to that table, so that what is worked out from it can be kept. */
  workloadsVersion = 0;

  rows(table: Change['table']): Map<string, unknown> {
    return table === 'pods' ? this.pods : this.tables[table];
  }

  apply({ table, key, fact }: Change): void {
    if (table === 'workloads') this.workloadsVersion++;
    if (fact === undefined) this.rows(table).delete(key);
    else this.rows(table).set(key, fact);
  }

  /** The changes that build this state from nothing. */
  *contents(): Iterable<Change> {
    for (const [table, rows] of Object.entries(this.tables)) {
      for (const [key, fact] of rows) yield { table, key, fact } as Change;
    }
    for (const [key, fact] of this.pods) yield { table: 'pods', key, fact };
  }

  get catalog(): Catalog {
    return this.tables.catalog.get(ONLY) ?? NO_CATALOG;
  }

  get policy(): Policy {
    return this.tables.policy.get(ONLY) ?? DEFAULT_POLICY;
  }

  get memory(): Memory {
    return this.tables.memory.get(ONLY) ?? EMPTY_MEMORY;
  }

  get history(): History {
    return this.memory.history ?? NO_HISTORY;
  }

  get pauses(): Pauses {
    return this.tables.memory.get(ONLY)?.pauses ?? NO_PAUSES;
  }
}
