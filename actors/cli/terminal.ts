import { stripVTControlCharacters } from 'node:util';

/** Text from a cluster or a file, on one line, without what a terminal would obey or what would reorder it. */
export const printable = (text: string): string =>
  stripVTControlCharacters(text)
    .replace(/[\t\r\n]+/g, ' ')
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, '');

/** The same for a message of several lines. */
export const printableLines = (text: string): string => text.split(/\r?\n/).map(printable).join('\n');

export const say = (text: string): void => void process.stdout.write(`${printableLines(text)}\n`);

/** A remark that is no part of the output. */
export const note = (text: string): void => void process.stderr.write(`ebb: ${printableLines(text)}\n`);
