// YAML documents, cut by their indentation: whatever belongs to an item is indented further than the item's dash.
import { MIB } from '../../protocol/prices/units.ts';
import type { Cut, Syntax } from './pieces.ts';
import { parseYaml } from './yaml.ts';

export const yamlSyntax: Syntax = {
  // An alias cannot reach back past a cut, so pieces are larger than speed alone would have them.
  pieceLength: MIB,
  cuts: (text, _, last) => (last ? [{ at: text.length }] : [insideList(text) ?? betweenDocuments(text) ?? []].flat()),
  // The parser's strings are slices of the text, and each one that is kept would keep all of it.
  parse: (text, start) => structuredClone(parseYaml(text, start)),
};

function lastIndex(text: string, pattern: RegExp): number {
  let index = -1;
  for (const match of text.matchAll(pattern)) index = match.index;
  return index;
}

function betweenDocuments(text: string): Cut | undefined {
  const at = lastIndex(text, /\n---\s/g) + 1;
  return at > 0 ? { at } : undefined;
}

/** Before the last item of the list in which the text ends, which is either `items` or a whole document. */
function insideList(text: string): Cut | undefined {
  const heading = Math.max(0, lastIndex(`\n${text}`, /\n(?:---\s|[^\s#-])/g));
  const opening = /(?:(["']?items["']?:)|---)?(?:[ \t]*(?:#.*)?\r?\n)*( *)-\s/y;
  opening.lastIndex = heading;
  const [matched, items, indent] = opening.exec(text) ?? [];
  if (matched === undefined) return undefined;
  const at = lastIndex(text, new RegExp(`\\n${indent}-\\s`, 'g')) + 1;
  return at >= opening.lastIndex ? { at, reopen: items ? 'items:\n' : '' } : undefined;
}
