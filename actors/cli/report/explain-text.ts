// Verdicts for people: a summary of many nodes, or all that is known of each.
import { grouped, plural } from '../../files/words.ts';
import { ADVICE } from './advice.ts';
import type { ExplainReport } from './explain.ts';
import type { PricesUsed } from './prices.ts';
import { bold, dim, elastic, green, render, table, yellow, type Line, type Screen } from './screen.ts';
import { blockerLines, gapLines, moveLine, priceLines } from './sections.ts';
import { aMonth } from './words.ts';

const [MOST_NODES, MOST_BLOCKERS] = [8, 3];

type Judged = ExplainReport['nodes'][number];

export function renderExplanation(report: ExplainReport, screen: Screen, detail: boolean): string {
  const { nodes, prices, gaps } = report;
  const each = detail ? nodes.map((node) => verdictLines(node, prices)) : [];
  const summary = detail && nodes.length === 1 ? [] : summarySections(report, detail);
  return render([...each, ...summary, priceLines(prices), gapLines(gaps)], screen);
}

function verdictLines(verdict: Judged, prices: PricesUsed): Line[] {
  const { node, removable, message, moves, monthlyCost, drift } = verdict;
  const fix = verdict.removable ? undefined : ADVICE[verdict.code].fix;
  return [
    [bold(node), ` (${aMonth(monthlyCost, prices)}) `, removable ? green('could go') : yellow('stays'), `: ${message}`],
    ...(drift ? [[`    Drifted: ${drift}`]] : []),
    ...(removable ? moves.map(moveLine) : []),
    ...(fix ? [[dim(`    Fix: ${fix}`)]] : []),
  ];
}

function summarySections({ nodes, prices, blockers }: ExplainReport, detail: boolean): Line[][] {
  const removable = nodes.filter((node) => node.removable).sort((a, b) => (b.monthlyCost ?? 0) - (a.monthlyCost ?? 0));
  const listed = detail ? [] : removable.slice(0, MOST_NODES);
  const more = detail ? 0 : removable.length - listed.length;
  return [
    [
      [bold(`${grouped(removable.length)} of ${plural(nodes.length, 'node')} could go with no replacement.`)],
      ...(removable.length > 1 ? [[dim('Each is judged alone; `ebb plan` shows which can go together.')]] : []),
      ...table(
        listed.map(({ node, monthlyCost, message }) => [node, aMonth(monthlyCost, prices), elastic(message)]),
        'lrl',
      ),
      ...(more > 0 ? [[dim(`  and ${grouped(more)} more; add --detail for every node`)]] : []),
    ],
    blockerLines(blockers, prices, detail ? Infinity : MOST_BLOCKERS),
  ];
}
