// Finds the objects in a document, which may be one object, a list of them or a bare array.
import { z } from 'zod';
import { BadInput } from '../../protocol/errors.ts';
import { kindOf, namespaceOf, type KindName } from '../../protocol/kubernetes/kinds.ts';
import { isFields, isTyped, kindByFileName, kindByShape, kindOfItems, type Fields } from './identify.ts';
import type { Inventory } from './inventory.ts';
import { LIMITS } from './limits.ts';
import type { Piece } from './pieces.ts';
import { badAt, CUT_SHORT } from './place.ts';

/** The field in which `ebb dump` counts what it wrote, so that a kind with no objects is not taken for missing. */
export const COUNTS_FIELD = 'kube-ebb.io/counts';
const Counts = z.record(z.string(), z.number()).optional().catch(undefined);

type OpenList = {
  /** All but `items`, as far as they have been read. */
  fields: Fields;
  length: number;
  /** Items with no kind, waiting for the list's own, which may come after them. */
  undecided: Fields[];
  podNamespaces: Set<string>;
};

const newList = (): OpenList => ({ fields: {}, length: 0, undecided: [], podNamespaces: new Set() });

/** `kubectl` writes `items: null` as well as `items: []`. */
const isList = (value: unknown): value is Fields =>
  isFields(value) && (Array.isArray(value.items) || value.items === null);

/** Reads the pieces of one file into the inventory. */
export class DocumentReader {
  /** Whether the file has held anything of Kubernetes, of a kind that ebb reads or not. */
  recognised = false;

  readonly #file: string;
  readonly #inventory: Inventory;
  #open: OpenList | undefined;
  /** Stands in for the list of those objects that are documents of their own. */
  readonly #loose = newList();

  constructor(file: string, inventory: Inventory) {
    this.#file = file;
    this.#inventory = inventory;
  }

  read({ value, continues, end }: Piece, isYaml: boolean): void {
    if (!isList(value) && !Array.isArray(value)) return this.#item(value, this.#loose);
    const list = this.#open ?? newList();
    this.#open = continues ? list : undefined;
    const { items, ...fields } = Array.isArray(value) ? { items: value } : value;
    Object.assign(list.fields, fields);
    // YAML that is cut short is still YAML, but kubectl writes a list's kind after its items.
    if (isYaml && !continues && list.fields.apiVersion && !list.fields.kind) {
      throw badAt(end, `the list ends without its "kind", ${CUT_SHORT}`);
    }
    for (const item of (items ?? []) as unknown[]) this.#item(item, list);
    if (!continues) this.#close(list);
  }

  end(): void {
    if (this.#loose.length > 0) this.#close(this.#loose);
  }

  #item(item: unknown, list: OpenList, depth = 0): void {
    if (!isFields(item)) return;
    list.length++;
    if (depth < LIMITS.nesting && isList(item) && String(item.kind).endsWith('List')) {
      const inner = { ...newList(), fields: item };
      for (const innerItem of (item.items ?? []) as unknown[]) this.#item(innerItem, inner, depth + 1);
      return this.#close(inner);
    }
    if (item.kind) return this.#add(kindOf(item), item, list);
    if (isTyped(list.fields)) return this.#add(kindOfItems(list.fields, item.metadata), item, list);
    // Pods and nodes are unmistakable, and too many to hold.
    const likely = kindByShape(item);
    if (likely === 'Pod' || likely === 'Node') this.#add(likely, item, list);
    else if (item.spec || likely) list.undecided.push(item);
  }

  #close(list: OpenList): void {
    const { fields, length, undecided, podNamespaces } = list;
    const typed = isTyped(fields);
    for (const item of undecided) this.#add(typed ? kindOfItems(fields) : kindByShape(item), item, list);
    const emptyKind = length > 0 ? undefined : typed ? kindOfItems(fields) : kindByFileName(this.#file);
    if (emptyKind) this.#inventory.emptyKinds.add(emptyKind);
    if (emptyKind === 'Pod' || podNamespaces.size > 0) this.#inventory.podLists.push(podNamespaces);
    this.#inventory.promised ??= Counts.parse(fields[COUNTS_FIELD]);
    this.recognised ||= length === 0 || typeof fields.kind === 'string';
  }

  #add(kind: KindName | undefined, object: Fields, list: OpenList): void {
    this.recognised ||= isFields(object.metadata);
    if (!kind) return;
    try {
      this.#inventory.add(kind, object);
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      throw new BadInput(
        `${this.#file}, ${list === this.#loose ? 'document' : 'item'} ${list.length}: ${error.message}.`,
      );
    }
    if (kind === 'Pod') list.podNamespaces.add(namespaceOf(object.metadata as { name: string }));
  }
}
