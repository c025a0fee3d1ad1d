// A workload as files: cluster.json and catalog.json, which `ebb plan` reads too, and an optional facts.json.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import type { KubeObject } from '../../../deploy/lab/objects.ts';
import { BadInput } from '../../../protocol/errors.ts';
import type { Workload } from './index.ts';

const Cluster = z.object({
  items: z.array(z.looseObject({ kind: z.string(), metadata: z.looseObject({ name: z.string() }) })),
});
const Facts = z.object({
  title: z.string().optional(),
  lowerBound: z.number().optional(),
  scalings: z.array(z.object({ at: z.number(), app: z.string(), replicas: z.number() })).default([]),
});

export function readJson<T>(file: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch (error) {
    throw new BadInput(
      `Cannot read ${file}: ${error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message}`,
    );
  }
}

export function readFolder(folder: string): Workload {
  const factsFile = join(folder, 'facts.json');
  const facts = existsSync(factsFile) ? readJson(factsFile, Facts) : Facts.parse({});
  return {
    ...facts,
    title: facts.title ?? basename(resolve(folder)),
    objects: readJson(join(folder, 'cluster.json'), Cluster).items as KubeObject[],
    catalog: readJson(join(folder, 'catalog.json'), z.array(z.unknown())),
  };
}

export function writeFolder(folder: string, { objects, catalog, ...facts }: Workload): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'cluster.json'), JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
  writeFileSync(join(folder, 'catalog.json'), JSON.stringify(catalog));
  writeFileSync(join(folder, 'facts.json'), JSON.stringify(facts));
}
