// The parts of the readable output that `plan` and `explain` share.
import { collectCommand, type Gap } from '../../files/gaps.ts';
import { grouped, listOf, plural } from '../../files/words.ts';
import { ADVICE } from './advice.ts';
import type { BlockerGroup } from './blockers.ts';
import type { ReportedMove } from './lone-replicas.ts';
import { toCents, type PricesUsed } from './prices.ts';
import { bold, dim, elastic, table, yellow, type Line } from './screen.ts';

const MOST_BLOCKERS = 3;

/** As it is shown: cents matter only in small amounts. */
export const rounded = (amount: number) => (Math.abs(amount) < 10 ? toCents(amount) : Math.round(amount));

export function money(amount: number | null, { currency }: PricesUsed): string {
  if (amount === null) return 'unknown';
  const size = Math.abs(rounded(amount));
  const figure = size < 10 ? size.toFixed(2) : grouped(size);
  return /\p{Sc}/u.test(currency) ? currency + figure : `${figure} ${currency}`;
}

export const aMonth = (amount: number | null, prices: PricesUsed) =>
  amount === null ? 'price unknown' : `${money(amount, prices)} a month`;

export function priceLines({ source, region, date, estimated, unpriced }: PricesUsed): Line[] {
  const doubts = [
    ...(estimated ? [`are an estimate outside ${region}`] : []),
    ...(unpriced > 0 ? [`leave out ${plural(unpriced, 'node')} with no known price`] : []),
  ];
  return [
    [dim(`Prices: ${[source, region, date].filter(Boolean).join(', ')}.`)],
    ...(doubts.length > 0
      ? [[yellow(`Costs ${doubts.join(', and ')}.`), ' Pass your own prices with --catalog.']]
      : []),
  ];
}

export function gapLines(gaps: Gap[]): Line[] {
  if (gaps.length === 0) return [];
  return [
    [yellow('The dump is incomplete, so this may be wrong. It lacks:')],
    ...gaps.map(({ missing, effect }) => ['  - ', bold(missing), `. ${effect}`]),
    ['Use `ebb dump`, or pass the output of this as well:'],
    [`  ${collectCommand(...gaps.flatMap(({ kinds }) => kinds))}`],
  ];
}

/** Those that can be mended, the dearest first, then the rest in one line. */
export function blockerLines(groups: BlockerGroup[], prices: PricesUsed, all: boolean): Line[] {
  const shown = groups.filter(({ fix }) => fix !== null).slice(0, all ? Infinity : MOST_BLOCKERS);
  const headings = table(
    shown.map(({ code, nodes, monthlyCost }) => [
      aMonth(monthlyCost, prices),
      plural(nodes, 'node'),
      bold(ADVICE[code].title),
    ]),
    'rrl',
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
      ? [[bold(shown.length > 0 ? 'Also kept' : 'Kept'), `: ${listOf(others, all ? Infinity : 2)}`]]
      : []),
  ];
}

export const moveLine = ({ pod, to, loneReplica }: ReportedMove): Line => [
  `    ${pod} -> ${to}`,
  loneReplica ? yellow('  lone replica: down until its successor is Ready') : '',
];
