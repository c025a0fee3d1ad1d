import type { Labels, Selector } from '../../protocol/cluster/scheduling.ts';
import { selects } from '../../protocol/selectors.ts';

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** The labels of which a match must carry one, if the selector has any. */
function anchorsOf(selector: NonNullable<Selector>): string[][] {
  return selector
    .filter(({ operator }) => operator === 'In')
    .map(({ key, values }) => values.map((value) => `${key}=${value}`));
}

/** Finds the items whose selector matches some labels, without trying every selector. */
export class SelectorIndex<Item> {
  readonly #byAnchor = new Map<string, { selector: Selector; item: Item }[]>();

  add(selector: Selector, item: Item): void {
    if (selector === null) return;
    const crowd = (anchors: string[]) => this.#byAnchor.get(anchors[0]!)?.length ?? 0;
    const [anchors = ['']] = anchorsOf(selector).sort((a, b) => crowd(a) - crowd(b));
    for (const anchor of anchors) append(this.#byAnchor, anchor, { selector, item });
  }

  matching(labels: Labels): Item[] {
    if (this.#byAnchor.size === 0) return [];
    return ['', ...Object.entries(labels).map(([key, value]) => `${key}=${value}`)]
      .flatMap((anchor) => this.#byAnchor.get(anchor) ?? [])
      .filter(({ selector }) => selects(selector, labels))
      .map(({ item }) => item);
  }
}

/** Finds the items whose labels match a selector, without trying every item. */
export class LabelIndex<Item> {
  readonly #byLabel = new Map<string, Item[]>();
  readonly #items: readonly Item[];
  readonly #labelsOf: (item: Item) => Labels;

  constructor(items: readonly Item[], labelsOf: (item: Item) => Labels) {
    [this.#items, this.#labelsOf] = [items, labelsOf];
    for (const item of items) {
      for (const [key, value] of Object.entries(labelsOf(item))) append(this.#byLabel, `${key}=${value}`, item);
    }
  }

  selectedBy(selector: Selector): Item[] {
    if (selector === null) return [];
    const size = (lists: readonly (readonly Item[])[]) => lists.reduce((sum, list) => sum + list.length, 0);
    const shortlist = anchorsOf(selector)
      .map((anchors): (readonly Item[])[] => anchors.map((anchor) => this.#byLabel.get(anchor) ?? []))
      .reduce((a, b) => (size(b) < size(a) ? b : a), [this.#items]);
    return shortlist.flatMap((items) => items.filter((item) => selects(selector, this.#labelsOf(item))));
  }
}
