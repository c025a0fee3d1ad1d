// Lays text out for a terminal. All of it passes through here, so nothing from a cluster reaches one as a command.
import picocolors from 'picocolors';
import { printable } from '../terminal.ts';

export type Style = 'bold' | 'dim' | 'inverse' | 'green' | 'yellow' | 'red' | 'cyan' | 'magenta';
/** In a narrow window a line is folded, unless it ends in `elastic` text or holds some that is `verbatim`. */
type Styled = { text: string; style?: Style; fit?: 'elastic' | 'verbatim' };
export type Span = string | Styled;
export type Line = Span[];
export type Screen = { colour: boolean; columns: number; rows?: number };

export function screenOf(stream: NodeJS.WriteStream): Screen {
  return stream.isTTY
    ? { colour: stream.hasColors(), columns: stream.columns || 80, rows: stream.rows || 24 }
    : { colour: false, columns: Infinity };
}

const styled =
  (style: Style) =>
  (text: string): Styled => ({ text, style });
export const [bold, dim, inverse] = [styled('bold'), styled('dim'), styled('inverse')];
export const [green, yellow, red, cyan] = [styled('green'), styled('yellow'), styled('red'), styled('cyan')];
/** May be cut short. */
export const elastic = (text: string): Styled => ({ text, fit: 'elastic' });
/** A command to copy, which a line break would spoil. */
export const verbatim = (text: string): Styled => ({ text, fit: 'verbatim' });

function cleaned(span: Span = ''): Styled {
  return typeof span === 'string' ? { text: printable(span) } : { ...span, text: printable(span.text) };
}

/** Lines up the cells. `alignment` has an `l` or an `r` for each column. */
export function table(rows: Span[][], alignment: string): Line[] {
  const cells = rows.map((row) => Array.from(alignment, (_, column) => cleaned(row[column])));
  const widths = Array.from(alignment, (_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]!.text.length), 0),
  );
  return cells.map((row) =>
    row.map((cell, column) => {
      const last = column === row.length - 1;
      const text =
        alignment[column] === 'r' ? cell.text.padStart(widths[column]!) : cell.text.padEnd(last ? 0 : widths[column]!);
      return { ...cell, text: `  ${text}` };
    }),
  );
}

/** As much of the line as fits, with an ellipsis for the rest. */
export function cut(line: Line, columns: number): Styled[] {
  const spans = line.map(cleaned);
  const whole = spans.map(({ text }) => text).join('');
  if (whole.trimEnd().length <= columns) return spans;
  let room = columns - 1;
  const kept = spans.map((span) => {
    const text = span.text.slice(0, Math.max(0, room));
    room -= text.length;
    return { ...span, text };
  });
  return [...kept.filter(({ text }) => text), { text: '…' }];
}

/** Between words, with the later lines indented as the first. */
function folded(spans: Styled[], columns: number): Styled[][] {
  const whole = spans.map(({ text }) => text).join('');
  if (whole.length <= columns) return [spans];
  const indent = ' '.repeat(Math.min(4, whole.search(/\S|$/)));
  const lines: Styled[][] = [[]];
  let used = 0;
  for (const span of spans) {
    for (const word of span.text.match(/\s*\S+|\s+/g) ?? []) {
      const breaks = used > indent.length && used + word.length > columns;
      const text = breaks ? indent + word.trimStart() : word;
      if (breaks) lines.push([]);
      lines.at(-1)!.push({ ...span, text });
      used = (breaks ? 0 : used) + text.length;
    }
  }
  return lines;
}

function fitted(line: Line, columns: number): Styled[][] {
  const fit = line.map((span) => (typeof span === 'string' ? undefined : span.fit)).find(Boolean);
  if (fit === 'elastic') return [cut(line, columns)];
  return folded(line.map(cleaned), fit === 'verbatim' ? Infinity : columns);
}

/** With a blank line between the sections that have anything in them. */
export function render(sections: Line[][], { colour, columns }: Screen): string {
  const colours = picocolors.createColors(colour);
  const draw = (spans: Styled[]) => spans.map(({ text, style }) => (style ? colours[style](text) : text)).join('');
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.flatMap((line) => fitted(line, columns)))
    .map((lines) => lines.map((spans) => `${draw(spans).trimEnd()}\n`).join(''))
    .join('\n');
}
