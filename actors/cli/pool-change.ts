// An edit of a pool as people see it: a diff to approve, or a patch for a GitOps repository.
import { diffLines } from 'diff';
import { HASHED, PROVISIONER_HASH } from '../../protocol/names.ts';
import type { PoolEdit } from '../executor/provider.ts';
import { isFields, type Fields } from '../files/identify.ts';
import { toYaml } from './output.ts';
import { dim, green, red, verbatim, type Line } from './report/screen.ts';

/** Which go out of date by themselves, so that neither an approval nor a repository should depend on them. */
const PASSING = ['resourceVersion', HASHED, PROVISIONER_HASH];

/** Maps the leaves of a merge patch, given the pool's value for each. `undefined` leaves one out. */
function mapLeaves(patch: unknown, pool: unknown, leaf: (wanted: unknown, present: unknown) => unknown): unknown {
  if (!isFields(patch)) return leaf(patch, pool);
  const entries = Object.entries(patch)
    .filter(([key]) => !PASSING.includes(key))
    .map(([key, value]) => [key, mapLeaves(value, isFields(pool) ? pool[key] : undefined, leaf)])
    .filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The fields that the patch touches, before and after. */
export async function diffOf({ pool, patch }: PoolEdit): Promise<Line[]> {
  const before = mapLeaves(patch, pool, (_, present) => present);
  const after = mapLeaves(patch, pool, (wanted) => wanted ?? undefined);
  return diffLines(await toYaml(before), await toYaml(after)).flatMap(({ value, added, removed }) =>
    value
      .trimEnd()
      .split('\n')
      .map((line) => [added ? green(`+ ${line}`) : removed ? red(`- ${line}`) : dim(`  ${line}`), verbatim('')]),
  );
}

/** A merge patch that names its object, as Kustomize takes it. */
export function gitOpsPatch(pool: unknown, patch: object): object {
  const { apiVersion, kind, metadata } = pool as { apiVersion: string; kind: string; metadata: Fields };
  const fields = mapLeaves(patch, pool, (wanted) => wanted) as { metadata: Fields };
  return { apiVersion, kind, ...fields, metadata: { name: metadata.name, ...fields.metadata } };
}
