// The configuration file as a JSON Schema, for editors and for checks in CI.
import { z } from 'zod';
import { Config } from '../config.ts';

export function configSchema(): object {
  const schema = z.toJSONSchema(Config, {
    io: 'input',
    target: 'draft-7',
    reused: 'ref',
    override({ jsonSchema }) {
      if (!jsonSchema.orNone) return;
      delete jsonSchema.orNone;
      jsonSchema.anyOf?.push({ const: 'none' });
    },
  });
  return { title: 'ebb configuration, version 1', ...schema };
}
