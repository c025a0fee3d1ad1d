// The kinds of value that the configuration holds. Each message follows the name of its setting.
import { z } from 'zod';
import { parseDuration } from '../duration.ts';
import { parseAmount } from '../quantity.ts';
import { isWellFormedSelector, selectorOf } from '../reduce/selectors.ts';
import { nearest, nearestDuration, nearestTimeZone } from './spelling.ts';
import { isTimeZone, parseWindow } from './window.ts';

const suggest = (spelling: string) => `. The nearest is "${spelling}"`;

/** A heading with nothing under it is null in YAML. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(
    (value) => value ?? {},
    z.strictObject(shape, {
      error: (issue) =>
        issue.code === 'unrecognized_keys'
          ? `is not a setting${suggest(nearest(issue.keys[0]!, Object.keys(shape)))}`
          : `must hold the settings ${Object.keys(shape).join(', ')}`,
    }),
  );

export const listOf = <Item extends z.ZodType>(item: Item, of: string) => z.array(item, `must be a list of ${of}`);

export const oneOf = <const Value extends string>(values: readonly Value[]) =>
  z.enum(values, {
    error: ({ input }) =>
      `must be ${values.join(' or ')}${typeof input === 'string' ? suggest(nearest(input, values)) : ''}`,
  });

export const onOrOff = z.union(
  [z.boolean(), z.stringbool({ truthy: ['true', 'on', 'yes'], falsy: ['false', 'off', 'no'] })],
  'must be true or false',
);

/** YAML reads `0` and `4` as numbers, and `0s` and `4Gi` as text. */
const scalar = (says: string) => z.union([z.string(), z.number()], says).transform(String);

/** An override lifts a limit with `none`, which is kept as `null`. */
export const orNone = <Limit extends z.ZodType>(limit: Limit) =>
  z.preprocess((value) => (value === 'none' ? null : value), limit.nullable()).meta({ orNone: true });

export const number = (least: number, most: number, { unit = '', whole = true } = {}) => {
  const says = `must be a ${whole ? 'whole ' : ''}number from ${least} to ${most.toLocaleString('en-US')}`;
  return scalar(says)
    .transform((text) => Number(text.replace(unit, '').trim() || NaN))
    .refine((value) => value >= least && value <= most && (!whole || Number.isInteger(value)), says)
    .meta({ minimum: least, maximum: most });
};

const SHARE = 'must be a count or a percentage, such as 3 or 10%';
export const countOrShare = scalar(SHARE)
  .refine((text) => /^\d+%?$/.test(text), SHARE)
  .meta({ pattern: '^\\d+%?$', minimum: 0 });

export const duration = (least = '0s', most = '8760h') =>
  scalar('must be a duration, such as 30m or 8h')
    .superRefine((text, context) => {
      const ms = parseDuration(text);
      if (ms === undefined) context.addIssue(`must be a duration in h, m and s${suggest(nearestDuration(text))}`);
      else if (ms < parseDuration(least)! || ms > parseDuration(most)!)
        context.addIssue(`must be from ${least} to ${most}`);
    })
    .meta({ pattern: '^(0|([\\d.]+(h|m|s|ms))+)$', minimum: 0, maximum: 0 });

export const quantity = (example: string) => {
  const says = `must be a quantity, such as ${example}`;
  return scalar(says).refine((text) => parseAmount('', text) !== undefined, says);
};

/** By spelling alone, the nearest to CET would be UTC. */
const zoneAdvice = (name: string) =>
  /^([A-Z]{2,5}|[A-Z]*[+-][\d:]+)$/.test(name)
    ? '. Name a place, such as Europe/London, which says when its clocks change'
    : suggest(nearestTimeZone(name));

export const timeZone = z.string('must be a time zone, such as Europe/Berlin').refine(isTimeZone, {
  error: ({ input }) => `is not a time zone${zoneAdvice(input as string)}`,
});

const WINDOW = 'must be days, hours or dates, such as "mon-fri 22:00-06:00" or "2027-12-20..2028-01-02"';
export const window = z.string(WINDOW).superRefine((text, context) => {
  const parsed = parseWindow(text);
  if (!('unreadable' in parsed)) return;
  const word = parsed.unreadable;
  const isMeantAsZone = /^[a-z]+\/[a-z]/i.test(word) && !isTimeZone(word);
  context.addIssue(isMeantAsZone ? `has no known time zone${zoneAdvice(word)}` : `${WINDOW}, not "${word}"`);
});

export const name = (of: string) =>
  z
    .string(`must be the name of ${of}`)
    .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, `must be the name of ${of}: up to 63 of a-z, 0-9 and "-"`);

export const names = (of: string) =>
  listOf(scalar('must be a name'), `${of}, such as [a, b]`).min(1, `must name at least one of the ${of}`);

/** As a NodePool has them. */
export const budgets = listOf(
  section({
    nodes: countOrShare,
    reasons: listOf(oneOf(['Empty', 'Drifted', 'Underutilized']), 'reasons').optional(),
    schedule: z.string('must be a cron schedule').optional(),
    duration: duration('1s').optional(),
  }).refine((budget) => !budget.schedule === !budget.duration, 'must have both a schedule and a duration, or neither'),
  'budgets',
);

const labelValue = z.string('must be text. Put it in quotes');

export const selector = section({
  matchLabels: z.record(z.string(), labelValue, 'must map labels to values').optional(),
  matchExpressions: listOf(
    section({
      key: z.string('must be the key of a label'),
      operator: oneOf(['In', 'NotIn', 'Exists', 'DoesNotExist']),
      values: listOf(labelValue, 'values').optional(),
    }),
    'expressions',
  ).optional(),
})
  .refine(
    (written) => isWellFormedSelector(selectorOf(written)),
    'must have values with In and NotIn, and none with Exists and DoesNotExist',
  )
  .refine(
    (written) => selectorOf(written)?.length,
    'must have matchLabels or matchExpressions, or it would take every node',
  );
