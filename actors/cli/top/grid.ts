// Tables that give up columns in a narrow window, and scroll in a short one.
import { bold, cut, dim, inverse, table, type Line, type Span } from '../report/screen.ts';

export type Column<Row> = {
  title: string;
  cell: (row: Row) => Span;
  right?: true;
  /** Left out of a window with fewer columns than this. */
  from?: number;
};

export type Room = { columns: number; rows: number };

const textOf = (line: Line) => cut(line, Infinity).reduce((whole, { text }) => whole + text, '');

/** The `rows` items around the chosen one, and where they start. */
export function scrolled<Item>(items: Item[], rows: number, chosen = 0): { first: number; shown: Item[] } {
  const first = Math.max(0, Math.min(chosen - Math.floor(rows / 2), items.length - rows));
  return { first, shown: items.slice(first, first + Math.max(0, rows)) };
}

/** A marker as well as a colour, for a terminal that has none. */
export const highlighted = (line: Line, columns: number): Line => [
  inverse(`>${textOf(line).slice(1)}`.padEnd(columns)),
];

/** For a choice that the arrow keys do not move up and down. */
export const pointedAt = ([first = '', ...rest]: Line): Line => [bold(`>${textOf([first]).slice(1)}`), ...rest];

/** With its heading, in at most `room.rows` lines. */
export function grid<Row>(all: Column<Row>[], rows: Row[], room: Room, chosen?: number, mark = highlighted): Line[] {
  const columns = all.filter(({ from = 0 }) => room.columns >= from);
  const { first, shown } = scrolled(rows, room.rows - 1, chosen);
  return table(
    [columns.map(({ title }) => dim(title)), ...shown.map((row) => columns.map(({ cell }) => cell(row)))],
    columns.map(({ right }) => (right ? 'r' : 'l')).join(''),
  ).map((line, index) => (first + index - 1 === chosen ? mark(line, room.columns) : line));
}

/** `left` and `right` at the two ends of a line. `right` goes if there is no room for it. */
export function spread(left: Line, right: Line, columns: number, filler = ' '): Line {
  const gap = columns - textOf(left).length - textOf(right).length;
  return gap >= 2 ? [...left, dim(` ${filler.repeat(gap - 2)} `), ...right] : left;
}
