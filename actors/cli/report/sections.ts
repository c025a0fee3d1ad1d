// The parts of the readable output that `plan` and `explain` share.
import { collectCommand, type Gap } from '../../files/gaps.ts';
import { listOf, plural } from '../../files/words.ts';
import { ADVICE } from './advice.ts';
import type { BlockerGroup } from './blockers.ts';
import { LONE_REPLICA, type ReportedMove } from './lone-replicas.ts';
import type { PricesUsed } from './prices.ts';
import { bold, dim, elastic, table, verbatim, yellow, type Line } from './screen.ts';
import { INCOMPLETE_DUMP, priceDoubt, priceSource } from './summary.ts';
import { aMonth } from './words.ts';

export function priceLines(prices: PricesUsed): Line[] {
  const doubt = priceDoubt(prices);
  return [[dim(priceSource(prices))], ...(doubt ? [[yellow(doubt), ' Pass your own prices with --catalog.']] : [])];
}

export function gapLines(gaps: Gap[]): Line[] {
  if (gaps.length === 0) return [];
  return [
    [yellow(`${INCOMPLETE_DUMP} It lacks:`)],
    ...gaps.map(({ missing, effect }) => ['  - ', bold(missing), `. ${effect}`]),
    ['Use `ebb dump`, or pass the output of this as well:'],
    ['  ', verbatim(collectCommand(...gaps.flatMap(({ kinds }) => kinds)))],
  ];
}

/** The `most` dearest of those that can be mended, then the rest in one line. */
export function blockerLines(groups: BlockerGroup[], prices: PricesUsed, most: number): Line[] {
  const shown = groups.filter(({ fix }) => fix !== null).slice(0, most);
  const headings = table(
    shown.map(({ code, nodes, monthlyCost }) => [
      aMonth(monthlyCost, prices),
      plural(nodes, 'node'),
      bold(ADVICE[code].title),
    ]),
    'lrl',
  );
  const others = groups
    .filter((group) => !shown.includes(group))
    .map(({ code, nodes }) => `${ADVICE[code].title} (${plural(nodes, 'node')})`);
  return [
    ...(shown.length > 0 ? [[bold('In the way'), dim(', by the cost of the nodes held')]] : []),
    ...shown.flatMap(({ example, fix }, index) => [
      headings[index]!,
      ['    ', elastic(`${example.node}: ${example.message}`)],
      [dim(`    Fix: ${fix}`)],
    ]),
    ...(others.length > 0
      ? [[bold(shown.length > 0 ? 'Also kept' : 'Kept'), `: ${listOf(others, Math.max(2, most - 1))}`]]
      : []),
  ];
}

export const moveLine = ({ pod, to, loneReplica }: ReportedMove): Line => [
  `    ${pod} -> ${to}`,
  loneReplica ? yellow(`  ${LONE_REPLICA}`) : '',
];
