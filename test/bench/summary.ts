import { table } from '../../deploy/lab/table.ts';
import { horizonOf, lastOf, secondsTo, spent, type Result } from './result.ts';

const seconds = (value: number | undefined) => (value === undefined ? 'never' : `${Math.round(value)} s`);

export function summary(results: Result[]): string {
  const horizon = horizonOf(results);
  const { title, lowerBound } = results[0]!;
  const rival = results.find(({ contender }) => contender === 'karpenter');
  const row = (label: string, cell: (result: Result) => string | number) => [label, ...results.map(cell)];
  return table([
    row(title, ({ contender }) => contender),
    row('Ran for', (result) => `${seconds(lastOf(result).at)}${result.settled ? ', settled' : ''}`),
    row('Last change', ({ lastChangeAt }) => seconds(lastChangeAt)),
    row('$ an hour, start', ({ curve }) => curve[0]!.cost.toFixed(2)),
    row('$ an hour, peak', ({ curve }) => Math.max(...curve.map(({ cost }) => cost)).toFixed(2)),
    row('$ an hour, end', (result) => lastOf(result).cost.toFixed(2)),
    ...(lowerBound ? [row('Over the lower bound', (result) => (lastOf(result).cost / lowerBound).toFixed(3))] : []),
    ...(rival ? [row("Time to Karpenter's end cost", (result) => seconds(secondsTo(result, lastOf(rival).cost)))] : []),
    row(`$ spent in ${seconds(horizon)}`, (result) => spent(result, horizon).toFixed(3)),
    row('Nodes, end (original)', (result) => `${lastOf(result).nodes} (${result.originalsLeft})`),
    row('Launched (and removed again)', (result) => `${result.launched} (${result.launchedThenRemoved})`),
    row('Evictions (pods)', ({ evictions, pods }) => `${evictions} (${pods})`),
    row('Stranded pods', ({ strandedPods }) => strandedPods),
    row('Pod-seconds unbound', ({ pendingPodSeconds }) => pendingPodSeconds),
    row('Outages', ({ outages }) => outages),
    row('Least Ready share', ({ leastReadyShare }) => leastReadyShare.toFixed(2)),
    row('Over budget', ({ overBudgetSeconds }) => seconds(overBudgetSeconds)),
    row('CPU', ({ cpuSeconds }) => seconds(cpuSeconds)),
    row('Peak memory', ({ peakMib }) => `${peakMib} MiB`),
  ]);
}
