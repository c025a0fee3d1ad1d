// What a plan says of windows and of misplaced pods.
import { grouped, listOf, plural } from '../../files/words.ts';
import type { PlanReport } from './plan.ts';
import { bold, dim, elastic, type Line } from './screen.ts';

/** One sentence for all the pools whose windows agree. */
export function windowNotes({ windows }: PlanReport): string[] {
  const pools = new Map<string, string[]>();
  for (const { pool, reasons, open, changesAt } of windows) {
    const change = changesAt ? `${open ? 'closes' : 'opens'} at ${changesAt}` : `stays ${open ? 'open' : 'closed'}`;
    const says = `The window for ${reasons.join(', ')} ${change}`;
    pools.set(says, [...(pools.get(says) ?? []), pool ? `pool ${pool}` : 'no pool']);
  }
  return [...pools].map(([says, names]) => `${says} (${listOf(names, 3)}).`);
}

export const misplacedNotes = ({ misplaced }: PlanReport): string[] =>
  misplaced.pods.map(({ pod, node, rule, to, held }) => {
    const fate =
      to === null ? 'it has no better place' : held ? `${to} would suit it, but ${held.message}` : `it moves to ${to}`;
    return `${pod} on ${node}: ${rule}; ${fate}`;
  });

export function controlLines(report: PlanReport, detail: boolean): Line[] {
  const [{ pods, more }, notes] = [report.misplaced, misplacedNotes(report)];
  const placeable = pods.filter(({ to }) => to !== null).length;
  const headline = [bold(plural(pods.length + more, 'misplaced pod')), `, ${grouped(placeable)} with a better place`];
  return [
    ...windowNotes(report).map((note) => [note]),
    ...(pods.length > 0 ? [headline] : []),
    ...(detail
      ? notes.map((note) => [`  ${note}`])
      : notes.slice(0, 1).map((note) => [dim(notes.length > 1 ? '  Such as ' : '  '), elastic(note)])),
  ];
}
