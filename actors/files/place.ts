import { BadInput } from '../../protocol/errors.ts';

/** A position in a file, counted from 1. */
export type Place = { file: string; line: number; column: number };

export const startOf = (file: string): Place => ({ file, line: 1, column: 1 });

/** Where the reader stands once it has passed `text`. */
export function after(start: Place, text: string): Place {
  let [line, lastBreak] = [start.line, -start.column];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) {
    line++;
    lastBreak = at;
  }
  return { file: start.file, line, column: text.length - lastBreak };
}

export const badAt = ({ file, line, column }: Place, cause: string) =>
  new BadInput(`${file}, line ${line}, column ${column}: ${cause}.`);

export const CUT_SHORT = 'so it was cut short. Copy or collect it again';
