// The fleet's cost over time: a line of figures and a chart.
import type { Status, TrendPoint } from '../../../protocol/events.ts';
import { plural } from '../../files/words.ts';
import { bold, cyan, dim, green, yellow, type Line } from '../report/screen.ts';
import { aMonth, currencyOf, lapse, money, percent, perMonth, sum } from '../report/words.ts';

const BRAILLE = 0x2800;
/** The bit of each dot in a Braille character: two columns, from the top down. */
const DOTS = [
  [0x01, 0x02, 0x04, 0x40],
  [0x08, 0x10, 0x20, 0x80],
];
const LABEL_WIDTH = 13;
const LEAST_SPAN_MS = 60_000;

export type Period = { from: number; to: number };

/** The trends that can be added up, and how many clusters are left out for being priced in another currency. */
export type Costs = { trends: TrendPoint[][]; currency: string; leftOut: number };

/** In the currency of the chosen cluster. */
export function costsOf(statuses: Status[], chosen: Status): Costs {
  const currency = currencyOf(chosen.inventory);
  const alike = statuses.filter(({ inventory }) => !inventory || currencyOf(inventory) === currency);
  return { trends: alike.map(({ trend }) => trend), currency, leftOut: statuses.length - alike.length };
}

/** The last `spanMs`, or as much of it as the monitors have seen. */
export function periodOf(trends: TrendPoint[][], spanMs: number, now: number): Period {
  const first = Math.min(now - LEAST_SPAN_MS, ...trends.flatMap(([point]) => (point ? Date.parse(point.time) : [])));
  return { from: Math.max(first, now - spanMs), to: now };
}

/** Before its first point, a cluster counts as it was then, so that one that joins does not look like a rise. */
function pointsAt(trends: TrendPoint[][], time: number): (TrendPoint | undefined)[] {
  const wanted = new Date(time).toISOString();
  return trends.map((trend) => trend.findLast((point) => point.time <= wanted) ?? trend[0]);
}

const latest = (trends: TrendPoint[][]) => trends.map((trend) => trend.at(-1));

const total = (points: (TrendPoint | undefined)[], field: 'cost' | 'removed' | 'saving') =>
  sum(points.map((point) => point?.[field] ?? 0));

/** Of these clusters together. Money is by the month. */
export function changeOf(trends: TrendPoint[][], { from }: Period) {
  const [then, now] = [pointsAt(trends, from), latest(trends)];
  return {
    before: perMonth(total(then, 'cost'))!,
    cost: now.some((point) => typeof point?.cost === 'number') ? perMonth(total(now, 'cost')) : null,
    removed: total(now, 'removed') - total(then, 'removed'),
    saving: perMonth(total(now, 'saving') - total(then, 'saving'))!,
  };
}

export function costLine({ trends, currency, leftOut }: Costs, period: Period): Line {
  const { before, cost, removed, saving } = changeOf(trends, period);
  const share = cost === null || before === 0 ? 0 : cost / before - 1;
  const arrow = share < 0 ? green(` ▼ ${percent(-share)}`) : yellow(` ▲ ${percent(share)}`);
  return [
    '  ',
    bold(aMonth(cost, { currency })),
    leftOut > 0 ? dim(` without ${plural(leftOut, 'cluster')} in another currency`) : '',
    Math.abs(share) >= 0.005 ? arrow : '',
    `  In ${lapse((period.to - period.from) / 1000)} ebb removed ${plural(removed, 'node')}`,
    ...(saving >= 0.005 ? [', saving ', green(aMonth(saving, { currency }))] : []),
  ];
}

/** A line of Braille dots. The scale spans at least a tenth of the cost, so that a small change looks small. */
export function costChart({ trends, currency }: Costs, { from, to }: Period, columns: number, rows: number): Line[] {
  const width = Math.max(1, columns - LABEL_WIDTH - 2);
  const times = Array.from({ length: 2 * width - 1 }, (_, x) => from + ((to - from) * x) / (2 * width - 1));
  // The monitors' clocks may be ahead of ours, so the last dot is their last word.
  const costs = [...times.map((time) => pointsAt(trends, time)), latest(trends)].map((points) => total(points, 'cost'));
  const most = Math.max(...costs);
  const least = Math.min(...costs, 0.9 * most);
  if (most <= least) return [];

  const cells = Array.from({ length: rows }, () => new Uint8Array(width));
  const depths = costs.map((cost) => Math.round(((4 * rows - 1) * (most - cost)) / (most - least)));
  for (const [x, depth] of depths.entries()) {
    const earlier = depths[x - 1] ?? depth;
    for (let y = Math.min(depth, earlier); y <= Math.max(depth, earlier); y++) {
      cells[y >> 2]![x >> 1]! |= DOTS[x % 2]![y % 4]!;
    }
  }
  return cells.map((dots, row) => {
    const label = row === 0 || row === rows - 1 ? money(perMonth(row === 0 ? most : least), { currency }) : '';
    const line = Array.from(dots, (bits) => (bits ? String.fromCharCode(BRAILLE + bits) : ' '));
    return [dim(`${label} ${label ? '┤' : '│'}`.padStart(LABEL_WIDTH)), cyan(line.join(''))];
  });
}
