// JSON values one after another. Only brackets and strings are followed here; JSON.parse judges the rest.
import { parseJson } from './json.ts';
import { LIMITS } from './limits.ts';
import type { Cut, Syntax } from './pieces.ts';
import { after, badAt, type Place } from './place.ts';

const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** The item that was cut off is stood in for by `null`, which takes the comma after it. */
const IN_ARRAY = { depth: 1, close: ']', reopen: '[null' };
const IN_ITEMS = { depth: 2, close: ']}', reopen: '{"items":[null' };

export const jsonSyntax: Syntax = {
  pieceLength: 128 * 1024,
  cuts: (text, start, last) => (!last && guessedCut(text)) || scannedCuts(text, start, last),
  parse: (text, start) => (/\S/.test(text) ? [parseJson(text, start)] : []),
};

/**
 * Saves the scan in the middle of a long list. Its items mostly open alike, so the last text that looks like the gap
 * before the first is likely to be such a gap too. It is one if all before it parses as items of that list.
 */
function guessedCut(text: string): Cut[] | undefined {
  const list = [IN_ITEMS, IN_ARRAY].find(({ reopen }) => text.startsWith(reopen));
  const gap = list && /^\s*,\s*\{\s*"\w+"/.exec(text.slice(list.reopen.length))?.[0];
  const at = gap ? text.lastIndexOf(`}${gap}`) + 1 : 0;
  if (!list || at === 0) return undefined;
  try {
    const value = JSON.parse(text.slice(0, at) + list.close) as object;
    if (list === IN_ITEMS && Object.keys(value).length > 1) return undefined;
    // The scan says where.
    if (nestsDeeperThan(LIMITS.nesting, value)) return undefined;
    return [{ at, reopen: list.reopen, parsed: [value] }];
  } catch {
    return undefined;
  }
}

function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => nestsDeeperThan(levels - 1, item));
  for (const key in value) if (nestsDeeperThan(levels - 1, (value as Record<string, unknown>)[key])) return true;
  return false;
}

/** After each whole value, then after the last whole item of a list that is still open. */
function scannedCuts(text: string, start: Place, last: boolean): Cut[] {
  const found: Cut[] = [];
  let list: typeof IN_ITEMS | undefined;
  let [depth, itemEnd, lastString] = [0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      lastString = at;
      at = endOfString(text, at);
    } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (++depth > LIMITS.nesting) {
        throw badAt(after(start, text.slice(0, at)), `values are nested deeper than the limit of ${LIMITS.nesting}`);
      }
      if (code !== OPEN_ARRAY || list) continue;
      if (depth === 1) list = IN_ARRAY;
      else if (depth === 2 && text.startsWith('"items"', lastString)) list = IN_ITEMS;
    } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
      depth--;
      if (depth === list?.depth) itemEnd = at + 1;
      else if (list && depth < list.depth) [list, itemEnd] = [undefined, 0];
      if (depth <= 0) found.push({ at: at + 1 });
    }
  }
  if (last) found.push({ at: text.length });
  else if (list && itemEnd > 0) found.push({ at: itemEnd, close: list.close, reopen: list.reopen });
  return found;
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}
