/** For parsed JSON. Several times faster than comparing texts, and than `isDeepStrictEqual`. */
export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  let fields = 0;
  for (const key in a) {
    if (!(key in b) || !isSame(a[key as keyof object], b[key as keyof object])) return false;
    fields++;
  }
  for (const _ in b) fields--;
  return fields === 0;
}
