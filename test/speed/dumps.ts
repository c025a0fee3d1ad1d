// Writes inputs as files, a piece at a time, since the largest are longer than any string.
import { createWriteStream, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { dump } from 'js-yaml';
import { input } from './inputs.ts';

const FORMATS = {
  *json(objects) {
    yield '{"apiVersion":"v1","items":[';
    for (const [index, object] of objects.entries()) yield (index > 0 ? ',' : '') + JSON.stringify(object);
    yield '],"kind":"List"}';
  },
  *yaml(objects) {
    yield 'apiVersion: v1\nitems:\n';
    for (const object of objects) yield dump([JSON.parse(JSON.stringify(object))]);
    yield 'kind: List\n';
  },
};

/** Returns a function that gives an input's files, written under `folder` when first asked for. */
export const dumpsIn = (folder: string, seed: number) =>
  async function dumpOf(name: string, nodes: number, format = 'json') {
    const home = join(folder, `${name}-${nodes}-${seed}-${format}`);
    const [file, catalog] = [join(home, `cluster.${format}`), join(home, 'catalog.json')];
    if (!existsSync(catalog)) {
      const made = input(name, nodes, seed);
      mkdirSync(home, { recursive: true });
      await pipeline(FORMATS[format](made.objects), createWriteStream(file));
      writeFileSync(catalog, JSON.stringify(made.catalog));
    }
    return { file, args: [file, '--catalog', catalog], megabytes: Math.round(statSync(file).size / 1e6) };
  };
