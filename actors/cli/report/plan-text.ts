// A plan for people: one screen however large the cluster, and every step on request.
import { Reason } from '../../../protocol/command.ts';
import { HOURS_A_MONTH } from '../../../protocol/prices/units.ts';
import { grouped, listOf, plural } from '../../files/words.ts';
import type { PlanReport, ReportedCommand } from './plan.ts';
import { bold, dim, elastic, green, render, table, yellow, type Line, type Screen } from './screen.ts';
import { aMonth, blockerLines, gapLines, money, moveLine, priceLines, rounded } from './sections.ts';

const MOST_TYPES = 5;

/** `agedDump`: the cluster is as it was when dumped, but its nodes' ages are as of today. */
type View = { detail: boolean; agedDump: boolean };

const perMonth = (hourly: number | null) => (hourly === null ? null : hourly * HOURS_A_MONTH);
const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

export function renderPlan(report: PlanReport, screen: Screen, { detail, agedDump }: View): string {
  const commands = report.waves.flatMap((wave) => wave.commands);
  const hint = detail ? '' : ' Add --detail for every step and every kept node.';
  return render(
    [
      ...(detail ? [...report.waves.map((_, index) => waveLines(report, index)), keptLines(report)] : []),
      [headline(report, commands), ...priceLines(report.prices)],
      beforeAndAfter(report, detail),
      workLines(report, commands, agedDump),
      blockerLines(report.blockers, report.prices, detail),
      gapLines(report.gaps),
      [[dim(`Nothing was changed.${hint}`)]],
    ],
    screen,
  );
}

function headline({ cluster, cost: { before, after }, prices, gaps }: PlanReport, commands: ReportedCommand[]): Line {
  const size = `${plural(cluster.nodes, 'node')}, ${plural(cluster.pods, 'pod')}: `;
  const doubt = gaps.length > 0 ? yellow(' (from an incomplete dump)') : '';
  if (commands.length === 0) return [size, bold('nothing to remove'), doubt];
  if (!before || after === null || after === before) {
    return [size, bold(`${plural(sum(commands.map(({ remove }) => remove.length)), 'node')} would go`), doubt];
  }
  // Of the figures as shown, so that they add up.
  const saving = rounded(before * HOURS_A_MONTH) - rounded(after * HOURS_A_MONTH);
  const change = `${aMonth(saving, prices)} (${Math.round((100 * Math.abs(before - after)) / before)}%)`;
  return [size, after < before ? green(`ebb would save ${change}`) : yellow(`the cost would rise by ${change}`), doubt];
}

function beforeAndAfter({ cost, prices, instanceTypes }: PlanReport, all: boolean): Line[] {
  const counts = (types: typeof instanceTypes) =>
    (['before', 'after'] as const).map((when) => grouped(sum(types.map((type) => type[when]))));
  const named = all || instanceTypes.length <= MOST_TYPES + 1 ? instanceTypes.length : MOST_TYPES;
  const rest = instanceTypes.slice(named);
  const bound = cost.lowerBound === null ? [] : [cost.lowerBound];
  return table(
    [
      ['', 'now', 'after', ...bound.map(() => 'lower bound')].map(dim),
      [bold('Cost a month'), ...[cost.before, cost.after, ...bound].map((hourly) => money(perMonth(hourly), prices))],
      [bold('Nodes'), ...counts(instanceTypes)],
      ...instanceTypes.slice(0, named).map((type) => [`  ${type.name ?? 'type unknown'}`, ...counts([type])]),
      ...(rest.length > 0 ? [[`  ${plural(rest.length, 'other type')}`, ...counts(rest)]] : []),
    ],
    'lrrr',
  );
}

function workLines({ waves }: PlanReport, commands: ReportedCommand[], agedDump: boolean): Line[] {
  if (commands.length === 0) return [];
  const removed = (reason: Reason) =>
    sum(commands.map((command) => (command.reason === reason ? command.remove.length : 0)));
  const reasons = Reason.options.filter(removed).map((reason) => `${grouped(removed(reason))} ${reason}`);
  const launches = sum(commands.map(({ launch }) => launch.length));
  const moves = commands.flatMap((command) => command.moves);
  const lone = [...new Set(moves.filter(({ loneReplica }) => loneReplica).map(({ pod }) => pod))];
  const unplaced = commands.flatMap((command) => command.unplaced.map(({ pod }) => pod));
  const warning = (pods: string[], text: string) =>
    pods.length > 0 ? [[yellow(text), elastic(`: ${listOf(pods, 2)}`)]] : [];
  return [
    [
      bold(`In ${plural(waves.length, 'wave')}`),
      `: remove ${reasons.join(', ')}; launch ${grouped(launches)}; evict ${plural(moves.length + unplaced.length, 'pod')}.`,
    ],
    ...warning(lone, `${plural(lone.length, 'lone replica')} will be down while moved`),
    ...warning(unplaced, `${plural(unplaced.length, 'pod')} of expired nodes will have nowhere to go`),
    ...(agedDump && removed('expired')
      ? [[dim('Expiry is judged as of now. For an older dump, pass its time with --now.')]]
      : []),
  ];
}

function waveLines({ waves, prices }: PlanReport, index: number): Line[] {
  const commandLines = ({ reason, remove, drift = [], launch, moves, unplaced }: ReportedCommand): Line[] => [
    [`  Remove ${remove.join(', ')} `, dim(`(${reason})`)],
    ...[...new Set(drift.map(({ message }) => message))].map((message) => [dim(`    ${message}`)]),
    ...launch.map(({ name, pool, instanceType, zone, capacityType, price }) => {
      const about = [
        instanceType ?? 'any type',
        zone ?? 'any zone',
        capacityType,
        `pool ${pool}`,
        aMonth(perMonth(price), prices),
      ];
      return [green(`    launch ${name}`), `: ${about.join(', ')}`];
    }),
    ...moves.map(moveLine),
    ...unplaced.map(({ pod, message }) => [yellow(`    ${pod} will wait`), `: ${message}`]),
  ];
  return [[bold(`Wave ${index + 1}`)], ...waves[index]!.commands.flatMap(commandLines)];
}

function keptLines({ kept, prices }: PlanReport): Line[] {
  const rows = kept.map(({ node, monthlyCost, message }) => [node, aMonth(monthlyCost, prices), message]);
  return rows.length > 0 ? [[bold('Nodes that stay')], ...table(rows, 'lrl')] : [];
}
