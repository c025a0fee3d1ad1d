import {
  CORE_SCHEMA,
  EVENT_ID,
  YAMLException,
  constructFromEvents,
  getScalarValue,
  mergeTag,
  parseEvents,
} from 'js-yaml';
import { LIMITS } from './limits.ts';
import { after, badAt, type Place } from './place.ts';

const schema = CORE_SCHEMA.withTags(mergeTag);
const eventsOf = (text: string) => parseEvents(text, { maxDepth: LIMITS.nesting });

/** Every document in `text`, which begins at `start` in its file. */
export function parseYaml(text: string, start: Place): unknown[] {
  try {
    const events = eventsOf(text);
    const documents = constructFromEvents(events, { source: text, schema, maxTotalMergeKeys: LIMITS.aliasedValues });
    const alias = events.find((event) => event.type === EVENT_ID.ALIAS);
    if (alias && holdsMoreThan(events.length + LIMITS.aliasedValues, documents)) {
      const limit = LIMITS.aliasedValues.toLocaleString('en-US');
      YAMLException.throwAt(text, alias.anchorStart, `its aliases stand for more than the limit of ${limit} values`);
    }
    return documents;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw badAt(after(start, text.slice(0, error.mark?.position ?? 0)), `cannot read this YAML (${error.reason})`);
  }
}

/** Counts a value once for each way to reach it, as any reader of it would. */
function holdsMoreThan(limit: number, root: object): boolean {
  const unvisited = [root];
  for (let seen = 0, next; (next = unvisited.pop());) {
    for (const value of Object.values(next) as unknown[]) {
      if (++seen > limit) return true;
      if (typeof value === 'object' && value !== null) unvisited.push(value);
    }
  }
  return false;
}

/** Where the key or the item at `path` is written, or the nearest one above it. */
export function placeOfKey(text: string, start: Place, path: PropertyKey[]): Place {
  // One entry for each open document or collection: how many children it has had, and the last key or index among them.
  const open: { isList: boolean; children: number; key?: PropertyKey }[] = [];
  let offset = 0;
  for (const event of eventsOf(text)) {
    if (event.type === EVENT_ID.POP) {
      open.pop();
      continue;
    }
    const parent = open.at(-1);
    const index = parent ? parent.children++ : 0;
    const isKey = open.length > 1 && index % 2 === 0 && event.type === EVENT_ID.SCALAR;
    if (parent && (parent.isList || isKey)) {
      parent.key = isKey && !parent.isList ? getScalarValue(text, event) : index;
      const at = 'valueStart' in event ? event.valueStart : 'start' in event ? event.start : -1;
      if (at >= 0 && open.slice(1).every(({ key }, depth) => key === path[depth])) offset = at;
    }
    if (event.type !== EVENT_ID.SCALAR && event.type !== EVENT_ID.ALIAS)
      open.push({ isList: event.type === EVENT_ID.SEQUENCE, children: 0 });
  }
  return after(start, text.slice(0, offset));
}
