import { z } from 'zod';
import { BadInput } from '../errors.ts';
import { type KindName, KINDS, type Stripped } from './kinds.ts';

/** Its message names the object, the field and the cause, and never quotes a value. */
export class InvalidObject extends BadInput {}

const Named = z.object({ metadata: z.object({ name: z.string().min(1), namespace: z.string().nullish() }) });

function describe(kind: KindName, raw: unknown): string {
  const metadata = Named.safeParse(raw).data?.metadata;
  if (!metadata) return `A ${kind}`;
  return `${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`;
}

/** Compiling a schema pays only after about this many objects. */
const WORTH_COMPILING = 200;
const parsers: Partial<Record<KindName, { schema: z.ZodType; uses: number }>> = {};

export function parseObject<Name extends KindName>(kind: Name, raw: unknown): Stripped<Name> {
  const parser = (parsers[kind] ??= { schema: KINDS[kind].schema, uses: 0 });
  if (++parser.uses === WORTH_COMPILING) parser.schema = z.compile(parser.schema);
  const result = parser.schema.safeParse(raw);
  if (result.success) return result.data as Stripped<Name>;
  const { path, message } = result.error.issues[0]!;
  throw new InvalidObject(`${describe(kind, raw)} is not valid: ${z.core.toDotPath(path) || 'the object'}: ${message}`);
}

/** The object as `ebb dump` writes it. It reduces to the same fact as the original. */
export function stripObject<Name extends KindName>(kind: Name, raw: unknown) {
  return { apiVersion: KINDS[kind].apiVersion, kind, ...parseObject(kind, raw) };
}
