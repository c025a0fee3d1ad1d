// The files that follow from `protocol/`. `npm run generate` writes them, and a test fails if they are out of date.
import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { Role } from '../../protocol/events.ts';
import { AUDIENCES, permissionsOf, type Holder } from '../../protocol/permissions.ts';
import { EVERY_CLUSTER, jsonSubjects } from '../../protocol/subjects.ts';

const SETS: Record<string, Holder[]> = {
  HUB: Role.options,
  SELECTORS: ['selectors'],
  MONITOR: ['monitor'],
  ...Object.fromEntries(AUDIENCES.map((audience) => [audience.toUpperCase(), [audience]])),
};

const pretty = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** Texts, by their path from this folder. */
export function generated(): Map<string, string> {
  const sets = Object.entries(SETS).map(
    ([name, holders]) => `${name}_PERMISSIONS = ${pretty(permissionsOf(holders, EVERY_CLUSTER))}`,
  );
  const schemas = jsonSubjects(EVERY_CLUSTER).map(({ name, schema }) => {
    const file = name
      .split('.')
      .slice(3)
      .filter((token) => token !== '*')
      .join('.');
    // As input, an object may have further fields, which is what lets v1 grow.
    return [`schemas/v1/${file}.json`, pretty({ title: name, ...z.toJSONSchema(schema, { io: 'input' }) })] as const;
  });
  const header = '# Written by `npm run generate`, from protocol/permissions.ts.\n';
  return new Map([['permissions.conf', [header, ...sets].join('\n')], ...schemas]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  mkdirSync(new URL('schemas/v1', import.meta.url), { recursive: true });
  for (const [path, text] of generated()) writeFileSync(new URL(path, import.meta.url), text);
}
