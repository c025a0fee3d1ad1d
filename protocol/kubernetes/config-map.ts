import { z } from 'zod';
import { Memory } from '../cluster/facts.ts';
import { OWN_OBJECT_NAME } from '../names.ts';
import { Pauses } from '../pause.ts';
import { identity, section, text } from './common.ts';

/** `undefined` if the text is not JSON, or not of that schema. */
export function readJson<Value>(schema: z.ZodType<Value>, json: string): Value | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

const holding = (schema: z.ZodType) =>
  z
    .string()
    .refine(
      (json) => readJson(schema, json) !== undefined,
      'damaged, or written by a later release of ebb. Delete that key of the ConfigMap, or upgrade ebb',
    )
    .nullish();

/** ebb's own. The data of any other is never kept. */
export const ConfigMap = z.object({
  metadata: z.object({ ...identity, name: z.literal(OWN_OBJECT_NAME), namespace: text }),
  data: section({ memory: holding(Memory), pauses: holding(Pauses) }),
});
export type ConfigMap = z.infer<typeof ConfigMap>;
