// The configuration file. Every setting has a default, so no file at all is a valid configuration.
import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { Policy } from './cluster/facts.ts';
import { DEFAULT_POLICY } from './cluster/state.ts';

const nearest = (word: string, valid: readonly string[]) => {
  const lowered = valid.map((one) => one.toLowerCase());
  return valid[lowered.indexOf(closest(word.toLowerCase(), lowered))]!;
};

/** A heading with nothing under it is null in YAML. */
const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(
    (value) => value ?? {},
    z.strictObject(shape, {
      error: (issue) =>
        issue.code === 'unrecognized_keys'
          ? `is not a setting. The nearest is "${nearest(issue.keys[0]!, Object.keys(shape))}"`
          : `must hold the settings ${Object.keys(shape).join(', ')}`,
    }),
  );

const oneOf = <Value extends string>(values: Value[]) =>
  z.enum(values, {
    error: ({ input }) =>
      `must be ${values.join(' or ')}` +
      (typeof input === 'string' ? `. The nearest is "${nearest(input, values)}"` : ''),
  });

const onOrOff = (fallback: boolean) =>
  z
    .union(
      [z.boolean(), z.stringbool({ truthy: ['true', 'on', 'yes'], falsy: ['false', 'off', 'no'] })],
      'must be true or false',
    )
    .default(fallback);

const { deprovisioners, scoring } = DEFAULT_POLICY;

export const Config = section({
  version: z.literal([1, '1'], {
    error: ({ input }) =>
      input === undefined
        ? 'is missing. Begin the file with "version: 1"'
        : 'must be 1, the only one that this release reads',
  }),
  deprovisioners: section({
    expiration: onOrOff(deprovisioners.expiration),
    drift: onOrOff(deprovisioners.drift),
    emptiness: onOrOff(deprovisioners.emptiness),
    consolidation: onOrOff(deprovisioners.consolidation),
  }).prefault({}),
  scoring: oneOf(Policy.shape.scoring.options).default(scoring),
  /** Where ebb keeps its Lease and its ConfigMap. */
  namespace: z
    .string('must be the name of a namespace')
    .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'must be the name of a namespace: up to 63 of a-z, 0-9 and "-"')
    .default('kube-system'),
  /** A file or URL. `--catalog` overrides it. */
  catalog: z.string('must be a file or a URL').min(1, 'must be a file or a URL').optional(),
});
export type Config = z.infer<typeof Config>;

export const defaultConfig = (): Config => Config.parse({ version: 1 });

export const policyOf = ({ deprovisioners, scoring }: Config): Policy => ({ deprovisioners, scoring });
