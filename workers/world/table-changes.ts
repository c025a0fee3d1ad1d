import type { TableName, WorkloadFact } from '../../protocol/cluster/facts.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';

type Changed<Fact> = { key: string; old?: Fact; now?: Fact };

/** Finds what has changed in a state's tables. Facts are never changed in place, so the same object means the same row. */
export class TableChanges {
  readonly #state: ClusterState;
  readonly #seen: Map<TableName, Map<string, unknown>>;

  constructor(state: ClusterState) {
    this.#state = state;
    const tables = Object.keys(state.tables) as TableName[];
    this.#seen = new Map(tables.map((table) => [table, new Map(state.rows(table))]));
  }

  /** Since the last call. */
  take(): { tables: TableName[]; workloads: Changed<WorkloadFact>[] } {
    const changed = new Map([...this.#seen].map(([table, seen]) => [table, catchUp(seen, this.#state.rows(table))]));
    return {
      tables: [...changed.keys()].filter((table) => changed.get(table)!.length > 0),
      workloads: changed.get('workloads') as Changed<WorkloadFact>[],
    };
  }
}

function catchUp(seen: Map<string, unknown>, rows: Map<string, unknown>): Changed<unknown>[] {
  const changes: Changed<unknown>[] = [];
  rows.forEach((fact, key) => {
    if (seen.get(key) === fact) return;
    changes.push({ key, old: seen.get(key), now: fact });
    seen.set(key, fact);
  });
  for (const [key, fact] of seen.size > rows.size ? seen : []) {
    if (!rows.has(key) && seen.delete(key)) changes.push({ key, old: fact });
  }
  return changes;
}
