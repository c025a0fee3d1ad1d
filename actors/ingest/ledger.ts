// The ingest's own state of the cluster, and the changes to it that have not been sent.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { PodFact, WorkloadFact } from '../../protocol/cluster/facts.ts';
import { ClusterState, type Change } from '../../protocol/cluster/state.ts';
import { keyOf, KIND_NAMES, KINDS, type KindName } from '../../protocol/kubernetes/kinds.ts';
import { InvalidObject } from '../../protocol/kubernetes/parse.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import { groupOf } from '../../workers/rules/machines.ts';
import { ShapeTable } from '../../protocol/reduce/shape-table.ts';
import { needsEviction } from '../../workers/rules/vetoes.ts';
import type { Sink } from '../kubernetes/reflector.ts';

/** A list is in order of name, so a controller's pods come together. Remembering more would only cost memory. */
const RECENT_CONTROLLERS = 16;

const Named = z.object({ metadata: z.object({ name: z.string(), namespace: z.string().optional() }) });

/** An object's row, or why it has none. */
type Entry = Change | { key: string; unreadable: string };

export class Ledger {
  readonly state = new ClusterState();
  readonly #reducer = new Reducer(new ShapeTable(RECENT_CONTROLLERS));
  readonly #listed = new Set<KindName>();
  readonly #unreadable = new Map<KindName, Map<string, string>>();
  readonly #unsent = new Map<string, Change>();
  /** The rows of kinds that may each have an object for the same one: a migration leaves namesakes behind. */
  readonly #rivals = new Map(
    KIND_NAMES.filter((kind) => ['pools', 'claims'].includes(KINDS[kind].table)).map((kind) => [
      kind,
      new Map<string, Change>(),
    ]),
  );
  readonly #onChange: () => void;
  readonly #now: () => number;

  constructor(onChange: () => void, now: () => number) {
    [this.#onChange, this.#now] = [onChange, now];
  }

  /** Every kind that has a sink has been listed. */
  get complete(): boolean {
    return this.#listed.size === this.#unreadable.size;
  }

  /** An object that cannot be read might be the very one that forbids a removal. */
  get doubt(): string | undefined {
    for (const objects of this.#unreadable.values()) {
      for (const message of objects.values()) return `${message}. ebb does nothing until it is mended or deleted.`;
    }
    return undefined;
  }

  write(change: Change): void {
    if (isDeepStrictEqual(this.state.rows(change.table).get(change.key), change.fact)) return;
    this.state.apply(change);
    // Until then nothing has been sent, and the first frame holds everything.
    if (this.complete) this.#unsent.set(`${change.table}/${change.key}`, change);
    this.#onChange();
  }

  /** The latest change to each row since the last call. */
  takeChanges(): Change[] {
    const changes = [...this.#unsent.values()];
    this.#unsent.clear();
    return changes;
  }

  sinkFor(kind: KindName): Sink<Entry> {
    const { table } = KINDS[kind];
    const unreadable = new Map<string, string>();
    this.#unreadable.set(kind, unreadable);

    const remove = ({ key }: { key: string }) => {
      unreadable.delete(key);
      this.#offer(kind, { table, key });
    };
    const update = (entry: Entry) => {
      if ('unreadable' in entry) {
        unreadable.set(entry.key, entry.unreadable);
        this.#onChange();
      } else {
        unreadable.delete(entry.key);
        this.#offer(kind, entry);
      }
    };
    const replace = (entries: Entry[]) => {
      const listed = new Set(entries.map(({ key }) => key));
      // Several kinds share the table of workloads, each under its own prefix.
      const prefix = table === 'workloads' ? `${kind}/` : '';
      const known = this.#rivals.get(kind) ?? this.state.rows(table);
      for (const key of known.keys()) if (key.startsWith(prefix) && !listed.has(key)) remove({ key });
      unreadable.clear();
      for (const entry of entries) update(entry);
      this.#listed.add(kind);
      this.#onChange();
    };
    return { digest: (object) => this.#digest(kind, object), replace, update, remove };
  }

  #offer(kind: KindName, change: Change): void {
    const { table, key, fact } = change;
    const own = this.#rivals.get(kind);
    if (table === 'pods') this.#noteDeparture(key, fact);
    if (table === 'nodes' && !fact) this.write({ table: 'departures', key });
    if (table === 'workloads' && fact?.revision) return this.write({ table, key, fact: this.#dated(key, fact) });
    if (!own) return this.write(change);
    if (fact) own.set(key, change);
    else own.delete(key);
    const offers = [...this.#rivals.values()].map((rows) => rows.get(key));
    this.write(offers.findLast((offer) => offer?.table === table) ?? change);
  }

  #noteDeparture(key: string, next: PodFact | undefined): void {
    const { pods, tables } = this.state;
    const pod = pods.get(key);
    if (!pod || !needsEviction(pod) || (next?.node === pod.node && needsEviction(next))) return;
    const node = tables.nodes.get(pod.node);
    const pool = node && (tables.pools.get(node.pool ?? '') ?? groupOf(node, this.state.policy));
    if (pool && !pool.reportsOnClaims) this.write({ table: 'departures', key: pod.node, fact: this.#now() });
  }

  /** No object says when a StatefulSet began to roll, or when a Deployment was rolled back. */
  #dated(key: string, workload: WorkloadFact): WorkloadFact {
    const known = this.state.tables.workloads.get(key);
    const revisedAt = !known ? workload.revisedAt : known.revision === workload.revision ? known.revisedAt : undefined;
    return { ...workload, revisedAt: revisedAt ?? this.#now() };
  }

  #digest(kind: KindName, object: unknown): Entry {
    try {
      return this.#reducer.reduce(kind, object);
    } catch (error) {
      const key = keyOf(kind, Named.safeParse(object).data?.metadata ?? { name: '' });
      const { message } = error as Error;
      return { key, unreadable: error instanceof InvalidObject ? message : `Cannot read ${kind} ${key}: ${message}` };
    }
  }
}
