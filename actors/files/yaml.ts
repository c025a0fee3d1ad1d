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

/** Where the key at `path` is written, or the nearest one above it. */
export function placeOfKey(text: string, start: Place, path: PropertyKey[]): Place {
  // One entry for each open document or collection: how many children it has had, and the last key among them.
  const open: { children: number; key?: string }[] = [];
  let offset = 0;
  for (const event of eventsOf(text)) {
    const parent = open.at(-1);
    if (event.type === EVENT_ID.POP) open.pop();
    else if (parent && parent.children++ % 2 === 0 && event.type === EVENT_ID.SCALAR) {
      parent.key = getScalarValue(text, event);
      if (open.slice(1).every(({ key }, depth) => key === path[depth])) offset = event.valueStart;
    } else if (event.type !== EVENT_ID.SCALAR && event.type !== EVENT_ID.ALIAS) open.push({ children: 0 });
  }
  return after(start, text.slice(0, offset));
}
