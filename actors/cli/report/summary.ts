// What a plan comes to, in the words that the terminal and the page share.
import { Reason } from '../../../protocol/command.ts';
import { grouped, plural } from '../../files/words.ts';
import type { PlanReport } from './plan.ts';
import type { PricesUsed } from './prices.ts';
import { aMonth, percent, perMonth, rounded, sum } from './words.ts';

export type Summary = ReturnType<typeof summaryOf>;

export function summaryOf(report: PlanReport) {
  const commands = report.waves.flatMap((wave) => wave.commands);
  const moves = commands.flatMap((command) => command.moves);
  const lone = [...new Set(moves.filter(({ loneReplica }) => loneReplica).map(({ pod }) => pod))];
  const unplaced = commands.flatMap((command) => command.unplaced.map(({ pod }) => pod));
  const removed = (reason: Reason) => sum(commands.map((one) => (one.reason === reason ? one.remove.length : 0)));
  return {
    size: `${plural(report.cluster.nodes, 'node')}, ${plural(report.cluster.pods, 'pod')}`,
    ...verdictOf(report, sum(Reason.options.map(removed))),
    removals: Reason.options.filter(removed).map((reason) => `${grouped(removed(reason))} ${reason}`),
    expires: removed('expired') > 0,
    launches: sum(commands.map(({ launch }) => launch.length)),
    evictions: moves.length + unplaced.length,
    warnings: [
      { pods: lone, text: `${plural(lone.length, 'lone replica')} will be down while moved` },
      { pods: unplaced, text: `${plural(unplaced.length, 'pod')} of expired nodes will have nowhere to go` },
    ].filter(({ pods }) => pods.length > 0),
  };
}

function verdictOf({ cost: { before, after }, prices }: PlanReport, removed: number) {
  if (removed === 0) return { verdict: 'nothing to remove', cost: 'level' } as const;
  if (!before || after === null || after === before) {
    return { verdict: `${plural(removed, 'node')} would go`, cost: 'level' } as const;
  }
  // Of the figures as shown, so that they add up.
  const saving = rounded(perMonth(before)!) - rounded(perMonth(after)!);
  const change = `${aMonth(saving, prices)} (${percent(Math.abs(before - after) / before)})`;
  return after < before
    ? ({ verdict: `ebb would save ${change}`, cost: 'falls' } as const)
    : ({ verdict: `the cost would rise by ${change}`, cost: 'rises' } as const);
}

export const priceSource = ({ source, region, date }: PricesUsed) =>
  `Prices: ${[source, region, date].filter(Boolean).join(', ')}.`;

export function priceDoubt({ region, estimated, unpriced }: PricesUsed): string | undefined {
  const doubts = [
    ...(estimated ? [`are an estimate outside ${region}`] : []),
    ...(unpriced > 0 ? [`leave out ${plural(unpriced, 'node')} with no known price`] : []),
  ];
  return doubts.length > 0 ? `Costs ${doubts.join(', and ')}.` : undefined;
}

export const INCOMPLETE_DUMP = 'The dump is incomplete, so this may be wrong.';
export const AGED_DUMP = 'Expiry is judged as of now. For an older dump, pass its time with --now.';
