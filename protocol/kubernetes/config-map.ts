import { z } from 'zod';
import { Memory } from '../cluster/facts.ts';
import { OWN_OBJECT_NAME } from '../names.ts';
import { identity, section, text } from './common.ts';

/** `undefined` if the text is not JSON, or not of that schema. */
export function readJson<Value>(schema: z.ZodType<Value>, json: string): Value | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

const memory = z
  .string()
  .refine(
    (json) => readJson(Memory, json) !== undefined,
    'damaged, or written by a later release of ebb. Delete the ConfigMap, which holds only back-offs, or upgrade ebb',
  );

/** ebb's own. The data of any other is never kept. */
export const ConfigMap = z.object({
  metadata: z.object({ ...identity, name: z.literal(OWN_OBJECT_NAME), namespace: text }),
  data: section({ memory: memory.nullish() }),
});
export type ConfigMap = z.infer<typeof ConfigMap>;
