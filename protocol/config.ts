// The configuration file. Every setting has a default, so no file at all is a valid configuration.
import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { Policy } from './cluster/facts.ts';
import { DEFAULT_BUDGETS, DEFAULT_POLICY } from './cluster/state.ts';
import { parseDuration } from './duration.ts';
import { budgetOf } from './reduce/budgets.ts';
import { groupPool } from './reduce/group.ts';
import { isWellFormedSelector, selectorOf } from './reduce/selectors.ts';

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

const NODES = 'must be a count or a percentage, such as 3 or 10%';
const DURATION = 'must be a duration, such as 30m or 8h';
const duration = z.string(DURATION).refine((text) => (parseDuration(text) ?? 0) > 0, DURATION);

/** As a NodePool has them. */
const budgets = z.array(
  section({
    nodes: z.coerce.string().regex(/^\d+%?$/, NODES),
    reasons: z.array(oneOf(['Empty', 'Drifted', 'Underutilized']), 'must be a list').optional(),
    schedule: z.string('must be a cron schedule').optional(),
    duration: duration.optional(),
  }).refine((budget) => !budget.schedule === !budget.duration, 'must have both a schedule and a duration, or neither'),
  'must be a list of budgets',
);

const name = (of: string) =>
  z
    .string(`must be the name of ${of}`)
    .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, `must be the name of ${of}: up to 63 of a-z, 0-9 and "-"`);

const labelValue = z.string('must be text. Put it in quotes');

const selector = section({
  matchLabels: z.record(z.string(), labelValue, 'must map labels to values').optional(),
  matchExpressions: z
    .array(
      section({
        key: z.string('must be the key of a label'),
        operator: oneOf(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: z.array(labelValue, 'must be a list').optional(),
      }),
      'must be a list',
    )
    .optional(),
})
  .transform(selectorOf)
  .refine(isWellFormedSelector, 'must have values with In and NotIn, and none with Exists and DoesNotExist')
  .refine(
    (requirements) => requirements?.length,
    'must have matchLabels or matchExpressions, or it would take every node',
  );

const groups = z
  .array(
    section({ name: name('a group'), selector, budgets: budgets.optional(), giveBackAfter: duration.default('30m') }),
    'must be a list of groups',
  )
  .refine((all) => new Set(all.map((group) => group.name)).size === all.length, 'must each have a name of their own');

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
  /** For pools that have none of their own. */
  budgets: budgets.optional(),
  /** The plain nodes that ebb may drain. */
  groups: groups.optional(),
  /** Where lone replicas surge without being annotated. */
  surgeNamespaces: z.array(name('a namespace'), 'must be a list of namespaces').optional(),
  /** Where ebb keeps its Lease and its ConfigMap. */
  namespace: name('a namespace').default('kube-system'),
  /** A file or URL. `--catalog` overrides it. */
  catalog: z.string('must be a file or a URL').min(1, 'must be a file or a URL').optional(),
});
export type Config = z.infer<typeof Config>;

export const defaultConfig = (): Config => Config.parse({ version: 1 });

export function policyOf({ deprovisioners, scoring, surgeNamespaces, ...config }: Config): Policy {
  const budgets = config.budgets?.map(budgetOf);
  const groups = config.groups?.map(({ name, selector, giveBackAfter, budgets: own }) => ({
    selector,
    pool: groupPool(name, own?.map(budgetOf) ?? budgets ?? DEFAULT_BUDGETS, parseDuration(giveBackAfter)!),
  }));
  return {
    deprovisioners,
    scoring,
    ...(budgets && { budgets }),
    ...(groups && { groups }),
    ...(surgeNamespaces && { surgeNamespaces }),
  };
}
