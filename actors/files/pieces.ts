// Reads a file too large to hold, by cutting its lists between items into pieces that each parse alone.
import { describeSize, LIMITS } from './limits.ts';
import { after, badAt, startOf, type Place } from './place.ts';

/** A cut inside a list gives the text that would `close` it, and the text that would `reopen` it for the rest. */
export type Cut = {
  at: number;
  close?: string;
  reopen?: string;
  /** The documents before it, if finding the cut took parsing them. */
  parsed?: unknown[];
};

export type Syntax = {
  /** How much text to gather before cutting. */
  pieceLength: number;
  /** Where `text` can be cut, in order. `last` says that no more will follow. */
  cuts(text: string, start: Place, last: boolean): Cut[];
  parse(text: string, start: Place): unknown[];
};

/** A document, or part of one if the next piece `continues` it. `end` is where its stretch of text ends. */
export type Piece = { value: unknown; continues: boolean; end: Place };

export async function* piecesOf(file: string, chunks: AsyncIterable<string>, syntax: Syntax): AsyncIterable<Piece> {
  let [text, start, enough] = ['', startOf(file), syntax.pieceLength];

  function* cutAt(cuts: Cut[]): Iterable<Piece> {
    let from = 0;
    for (const { at, close = '', reopen, parsed } of cuts) {
      const stretch = text.slice(from, at);
      const values = parsed ?? syntax.parse(stretch + close, start);
      [from, start] = [at, after(start, stretch)];
      for (const [index, value] of values.entries()) {
        yield { value, continues: reopen !== undefined && index === values.length - 1, end: start };
      }
    }
    const reopen = cuts.at(-1)?.reopen ?? '';
    text = reopen + text.slice(from);
    start = reopen.endsWith('\n')
      ? { ...start, line: start.line - 1 }
      : { ...start, column: start.column - reopen.length };
  }

  for await (const chunk of chunks) {
    text += chunk;
    if (text.length < enough) continue;
    yield* cutAt(syntax.cuts(text, start, false));
    if (text.length >= LIMITS.objectBytes) {
      throw badAt(
        start,
        `what begins here is larger than the limit of ${describeSize(LIMITS.objectBytes)} for one object`,
      );
    }
    // Doubling keeps the work linear when an object is larger than a piece.
    enough = Math.min(LIMITS.objectBytes, Math.max(syntax.pieceLength, 2 * text.length));
  }
  yield* cutAt(syntax.cuts(text, start, true));
}
