// A plan for people: one screen however large the cluster, and every step on request.
import { grouped, listOf, plural } from '../../files/words.ts';
import { controlLines } from './controls-text.ts';
import { requestedShare } from './nodes.ts';
import type { PlanReport, ReportedCommand } from './plan.ts';
import { bold, dim, elastic, green, render, table, yellow, type Line, type Screen } from './screen.ts';
import { blockerLines, gapLines, moveLine, priceLines } from './sections.ts';
import { AGED_DUMP, summaryOf, type Summary } from './summary.ts';
import { aMonth, lapse, money, percent, perMonth, sum } from './words.ts';

/** How many instance types and blockers to name. The first of these that fits the window is used. */
const LENGTHS = [
  { types: 8, blockers: 5 },
  { types: 5, blockers: 4 },
  { types: 5, blockers: 3 },
  { types: 3, blockers: 3 },
  { types: 3, blockers: 2 },
  { types: 2, blockers: 1 },
];
const ROWS_IN_A_PIPE = 36;
const TINTS = { falls: green, rises: yellow, level: bold };
const WHEN = ['before', 'after'] as const;

/** `agedDump`: the cluster is as it was when dumped, but its nodes' ages are as of today. */
type View = { detail: boolean; agedDump: boolean };

export function renderPlan(report: PlanReport, screen: Screen, { detail, agedDump }: View): string {
  const summary = summaryOf(report);
  const hint = detail ? '' : ' For every step and node, add --detail or -o html.';
  const sections = ({ types, blockers }: (typeof LENGTHS)[number]): Line[][] => [
    [headline(report, summary), ...priceLines(report.prices)],
    beforeAndAfter(report, types),
    workLines(report, summary, agedDump),
    blockerLines(report.blockers, report.prices, blockers),
    controlLines(report, detail),
    gapLines(report.gaps),
    [[dim(`Nothing was changed.${hint}`)]],
  ];
  if (detail) {
    const steps = report.waves.map((_, index) => waveLines(report, index));
    return render([...steps, keptLines(report), ...sections({ types: Infinity, blockers: Infinity })], screen);
  }
  const fits = (length: (typeof LENGTHS)[number]) =>
    render(sections(length), screen).split('\n').length <= (screen.rows ?? ROWS_IN_A_PIPE);
  return render(sections(LENGTHS.find(fits) ?? LENGTHS.at(-1)!), screen);
}

const headline = ({ gaps }: PlanReport, { size, verdict, cost }: Summary): Line => [
  `${size}: `,
  TINTS[cost](verdict),
  gaps.length > 0 ? yellow(' (from an incomplete dump)') : '',
];

function beforeAndAfter({ cost, prices, instanceTypes, nodes }: PlanReport, most: number): Line[] {
  const counts = (types: typeof instanceTypes) => WHEN.map((when) => grouped(sum(types.map((type) => type[when]))));
  const shares = (when: (typeof WHEN)[number]) =>
    `${percent(requestedShare(nodes, when, 'cpu'))}/${percent(requestedShare(nodes, when, 'memory'))}`;
  const named = instanceTypes.length <= most + 1 ? instanceTypes.length : most;
  const rest = instanceTypes.slice(named);
  const bound = cost.lowerBound === null ? [] : [cost.lowerBound];
  return table(
    [
      ['', 'now', 'after', ...bound.map(() => 'lower bound')].map(dim),
      [bold('Cost a month'), ...[cost.before, cost.after, ...bound].map((hourly) => money(perMonth(hourly), prices))],
      [bold('CPU/memory requested'), ...WHEN.map(shares)],
      [bold('Nodes'), ...counts(instanceTypes)],
      ...instanceTypes.slice(0, named).map((type) => [`  ${type.name ?? 'type unknown'}`, ...counts([type])]),
      ...(rest.length > 0 ? [[`  ${plural(rest.length, 'other type')}`, ...counts(rest)]] : []),
    ],
    'lrrr',
  );
}

function workLines({ waves, estimatedSeconds }: PlanReport, summary: Summary, agedDump: boolean): Line[] {
  const { removals, launches, evictions, warnings, expires } = summary;
  if (removals.length === 0) return [];
  return [
    [
      bold(`In ${plural(waves.length, 'wave')}, about ${lapse(estimatedSeconds)}`),
      `: remove ${removals.join(', ')}; launch ${grouped(launches)}; evict ${plural(evictions, 'pod')}.`,
    ],
    ...warnings.map(({ text, pods }) => [yellow(text), elastic(`: ${listOf(pods, 2)}`)]),
    ...(agedDump && expires ? [[dim(AGED_DUMP)]] : []),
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
