import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export { pathWithNats } from '../../deploy/lab/fleet.ts';
export { MissingProgram, program } from '../../deploy/lab/programs.ts';

export class Skipped extends Error {}

/** Skips the running test, or from a `before` hook its suite. Unlike a missing program, CI accepts this. */
export function skip(why: string): never {
  throw new Skipped(why);
}

/** The path of outside test data, if `../shared` holds it. */
export function findShared(path: string): string | undefined {
  const full = fileURLToPath(new URL(`../../../shared/${path}`, import.meta.url));
  return existsSync(full) ? full : undefined;
}

/** The path of outside test data. Skips the test where it is absent. */
export const shared = (path: string) => findShared(path) ?? skip(`../shared/${path} is not present`);
