// Lays text out for a terminal. All of it passes through here, so nothing from a cluster reaches one as a command.
import picocolors from 'picocolors';
import { printable } from '../terminal.ts';

type Style = 'bold' | 'dim' | 'green' | 'yellow';
/** Text that may be cut short to fit is `elastic`, and must come last in its line. */
type Styled = { text: string; style?: Style; elastic?: true };
export type Span = string | Styled;
export type Line = Span[];
export type Screen = { colour: boolean; columns: number };

export function screenOf(stream: NodeJS.WriteStream): Screen {
  return stream.isTTY
    ? { colour: stream.hasColors(), columns: stream.columns || 80 }
    : { colour: false, columns: Infinity };
}

const styled =
  (style: Style) =>
  (text: string): Styled => ({ text, style });
export const [bold, dim, green, yellow] = [styled('bold'), styled('dim'), styled('green'), styled('yellow')];
export const elastic = (text: string): Styled => ({ text, elastic: true });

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

/** With a blank line between the sections that have anything in them. */
export function render(sections: Line[][], { colour, columns }: Screen): string {
  const colours = picocolors.createColors(colour);
  const draw = (line: Line) => {
    let room = columns;
    const spans = line.map(cleaned).map(({ text, style, elastic }) => {
      const shown = elastic && text.length > room ? `${text.slice(0, Math.max(0, room - 1))}…` : text;
      room -= shown.length;
      return style ? colours[style](shown) : shown;
    });
    return `${spans.join('').trimEnd()}\n`;
  };
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(draw).join(''))
    .join('\n');
}
