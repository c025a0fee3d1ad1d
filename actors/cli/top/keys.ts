// What the user has chosen to see, and the keys that change it.
import type { Key } from 'node:readline';
import type { Watch } from './watch.ts';

export const PANES = ['all', 'nodes', 'in flight', 'events'] as const;
export const ORDERS = ['activity', 'cost', 'load', 'name'] as const;
const SPANS_MS = [3_600_000, 86_400_000, 600_000];
const STEPS: Record<string, number> = { up: -1, k: -1, down: 1, j: 1, pageup: -20, pagedown: 20 };
const ENDS: Record<string, number> = { home: 0, g: 0, end: Infinity, G: Infinity };
const TURNS: Record<string, number> = { left: -1, h: -1, right: 1, l: 1, tab: 1 };

export type View = {
  pane: (typeof PANES)[number];
  order: (typeof ORDERS)[number];
  /** How far back the chart and its figures go, at most. */
  spanMs: number;
  /** The chosen row. Drawing keeps it within the list. */
  cursor: number;
  filter: string;
  typing: boolean;
  /** Printed once, so with no cursor, keys or padding. */
  still?: boolean;
};

export const START: View = {
  pane: 'all',
  order: 'activity',
  spanMs: SPANS_MS[0]!,
  cursor: 0,
  filter: '',
  typing: false,
};

const next = <Item>(items: readonly Item[], item: Item, step = 1) =>
  items.at((items.indexOf(item) + step) % items.length)!;

export function press(key: Key, view: View, watch: Pick<Watch, 'clusters' | 'chosen' | 'choose'>): 'quit' | undefined {
  const typed = /^\P{Cc}$/u.test(key.sequence ?? '') ? key.sequence! : undefined;
  const name = typed ?? key.name ?? '';
  const show = (changes: Partial<View>) => void Object.assign(view, { cursor: 0, ...changes });

  if (key.ctrl && name === 'c') return 'quit';
  if (name === 'escape')
    return show({ filter: '', typing: false, ...(!view.filter && !view.typing && { pane: 'all' }) });
  if (view.typing && typed) return show({ filter: view.filter + typed });
  if (view.typing && name === 'backspace') return show({ filter: view.filter.slice(0, -1) });
  view.typing = name === '/';

  if (name === 'q') return 'quit';
  if (name === 's') show({ order: next(ORDERS, view.order) });
  if (name === 't') view.spanMs = next(SPANS_MS, view.spanMs);
  if (/^[1-4]$/.test(name)) show({ pane: PANES[Number(name) - 1]! });
  view.cursor = ENDS[name] ?? view.cursor + (STEPS[name] ?? 0);
  if (name in TURNS && watch.chosen) {
    const names = watch.clusters.map(({ status }) => status.cluster);
    watch.choose(next(names, watch.chosen.status.cluster, TURNS[name]));
    show({});
  }
  return undefined;
}
