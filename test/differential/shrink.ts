// Cuts a list of objects down to a small one that still shows a fault.

type Path = (string | number)[];
type StillFails = (objects) => Promise<boolean>;

const IDENTITY = new Set(['apiVersion', 'kind', 'name', 'namespace', 'uid', 'creationTimestamp']);

function without(value, paths: Path[]) {
  const cuts = new Set(paths.map((path) => JSON.stringify(path)));
  const copy = (part, path: Path) => {
    if (typeof part !== 'object' || part === null) return part;
    const kept = Object.entries(part).filter(([key]) => !cuts.has(JSON.stringify([...path, key])));
    const entries = kept.map(([key, child]) => [key, copy(child, [...path, key])]);
    return Array.isArray(part) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
  };
  return copy(value, []);
}

function pathsAt(depth: number, value): Path[] {
  if (depth === 0) return [[]];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value)
    .filter(([key]) => !IDENTITY.has(key))
    .flatMap(([key, child]) => pathsAt(depth - 1, child).map((path) => [key, ...path]));
}

/** Drops whole objects, then ever deeper fields: many at a time, and by halves where that loses the fault. */
export async function shrink(objects, stillFails: StillFails, mostTrials = 120) {
  let trials = 0;
  for (let depth = 1, paths; (paths = pathsAt(depth, objects)).length > 0; depth++) {
    const dropped: Path[] = [];
    const drop = async (some: Path[]) => {
      if (trials++ >= mostTrials) return;
      if (await stillFails(without(objects, [...dropped, ...some]))) dropped.push(...some);
      else if (some.length > 1) {
        await drop(some.slice(some.length >> 1));
        await drop(some.slice(0, some.length >> 1));
      }
    };
    await drop(paths);
    objects = without(objects, dropped);
  }
  return objects;
}
