import { createRequire } from 'node:module';
import type * as Cron from 'cron-parser';

// Few clusters have a schedule, and the parser takes longer to load than a small plan takes to make.
const cron = () => createRequire(import.meta.url)('cron-parser') as typeof Cron;

// cron-parser also takes other field counts, `L`, `#` and a random `H`. Karpenter takes none of them.
const MACRO = /^@(annually|yearly|monthly|weekly|daily|hourly)$/;
const FIELD = /^(\*|\?|\d+|[a-z]{3})([-,/](\*|\d+|[a-z]{3}))*$/i;

/** Whether `now` is within `durationMs` of a firing, in UTC. `undefined` if Karpenter could not read the schedule. */
export function isActive(schedule: string, durationMs: number, now: number): boolean | undefined {
  const fields = schedule.replace('@midnight', '@daily').trim().split(/\s+/);
  if (!MACRO.test(fields.join(' ')) && !(fields.length === 5 && fields.every((field) => FIELD.test(field))))
    return undefined;
  // To Karpenter a day field of `*/1` is unrestricted, which decides whether the two day fields are alternatives.
  const expression = fields.map((field) => (field === '*/1' ? '*' : field)).join(' ');
  try {
    return (
      cron()
        .CronExpressionParser.parse(expression, { currentDate: now - durationMs, tz: 'UTC' })
        .next()
        .getTime() <= now
    );
  } catch {
    return undefined;
  }
}
