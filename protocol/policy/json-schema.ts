// The configuration file as a JSON Schema, for editors and for checks in CI.
import { z } from 'zod';
import { Config } from '../config.ts';
import { DEFAULT_SETTINGS } from './resolve.ts';

type Schema = z.core.JSONSchema.JSONSchema;

const propertyOf = (schema: Schema, key: string) => schema.properties![key] as Schema;

export function configSchema(): Schema {
  const schema = z.toJSONSchema(Config, {
    io: 'input',
    target: 'draft-7',
    override({ jsonSchema }) {
      if (!jsonSchema.orNone) return;
      delete jsonSchema.orNone;
      jsonSchema.anyOf = [jsonSchema.anyOf![0]!, { enum: ['none', null] }];
    },
  });
  const override = propertyOf(schema, 'overrides').items as Schema;
  for (const [setting, value] of Object.entries(DEFAULT_SETTINGS)) {
    const path = setting.split('.');
    path.reduce(propertyOf, schema).default = value ?? 'none';
    override.properties![path[0]!] = { $ref: `#/properties/${path[0]}` };
  }
  return { title: 'ebb configuration, version 1', ...schema };
}
