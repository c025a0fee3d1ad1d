// The ingest's own state of the cluster, and the changes to it that have not been sent.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { ClusterState, type Change } from '../../protocol/cluster/state.ts';
import { keyOf, KINDS, type KindName } from '../../protocol/kubernetes/kinds.ts';
import { InvalidObject } from '../../protocol/kubernetes/parse.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import type { Sink } from '../kubernetes/reflector.ts';

const Named = z.object({ metadata: z.object({ name: z.string(), namespace: z.string().optional() }) });

/** An object's row, or why it has none. */
type Entry = Change | { key: string; unreadable: string };

export class Ledger {
  readonly state = new ClusterState();
  readonly #reducer = new Reducer();
  readonly #listed = new Set<KindName>();
  readonly #unreadable = new Map<KindName, Map<string, string>>();
  readonly #unsent = new Map<string, Change>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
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
      this.write({ table, key });
    };
    const update = (entry: Entry) => {
      if ('unreadable' in entry) {
        unreadable.set(entry.key, entry.unreadable);
        this.#onChange();
      } else {
        unreadable.delete(entry.key);
        this.write(entry);
      }
    };
    const replace = (entries: Entry[]) => {
      const listed = new Set(entries.map(({ key }) => key));
      // Several kinds share the table of workloads, each under its own prefix.
      const prefix = table === 'workloads' ? `${kind}/` : '';
      for (const key of this.state.rows(table).keys()) if (key.startsWith(prefix) && !listed.has(key)) remove({ key });
      unreadable.clear();
      for (const entry of entries) update(entry);
      this.#listed.add(kind);
      this.#onChange();
    };
    return { digest: (object) => this.#digest(kind, object), replace, update, remove };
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
