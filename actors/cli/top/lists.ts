// The chosen cluster's nodes, commands in flight and events.
import type { ListedNode, Status } from '../../../protocol/events.ts';
import type { Happening } from '../../../protocol/subjects.ts';
import { grouped, listOf } from '../../files/words.ts';
import { eventWords, localTime } from '../event-text.ts';
import { ADVICE } from '../report/advice.ts';
import { cyan, dim, green, red, yellow, type Line, type Span } from '../report/screen.ts';
import { lapse, money, percent, perMonth, type Currency } from '../report/words.ts';
import type { Column } from './grid.ts';
import type { View } from './keys.ts';

type Blocker = Status['blockers'][number];
export type NodeRow = ListedNode & { blocker: Blocker | undefined };
export type CommandRow = NonNullable<Status['inventory']>['inFlight'][number];

/** The most eventful first. */
const TINTS: Record<ListedNode['state'], (text: string) => Span> = {
  draining: cyan,
  deleting: cyan,
  starting: green,
  waiting: cyan,
  'not-ready': red,
  cordoned: yellow,
  marked: dim,
  ready: dim,
};
const STATES = Object.keys(TINTS);

const shareOf = ({ requested, allocatable }: ListedNode, resource: 'cpu' | 'memory') =>
  allocatable[resource] > 0 ? requested[resource] / allocatable[resource] : null;
const loadOf = (node: ListedNode) => Math.max(shareOf(node, 'cpu') ?? 0, shareOf(node, 'memory') ?? 0);
const rankOf = ({ state, blocker }: NodeRow) => STATES.indexOf(state) - (state === 'ready' && blocker ? 1.5 : 0);

/** Nodes come in order of name, and sorting is stable. */
const COMPARE: Record<View['order'], (a: NodeRow, b: NodeRow) => number> = {
  activity: (a, b) => rankOf(a) - rankOf(b),
  cost: (a, b) => (b.price ?? 0) - (a.price ?? 0),
  load: (a, b) => loadOf(a) - loadOf(b),
  name: () => 0,
};

/** Every word of the filter must be among the fields. */
export function matches(filter: string, ...fields: unknown[]): boolean {
  if (!filter) return true;
  const text = fields.join(' ').toLowerCase();
  return filter
    .toLowerCase()
    .split(' ')
    .every((word) => text.includes(word));
}

export function nodeRows(nodes: ListedNode[], blockers: Blocker[], { filter, order }: View): NodeRow[] {
  const held = new Map(blockers.map((blocker) => [blocker.node, blocker]));
  return nodes
    .map((node) => ({ ...node, blocker: held.get(node.name) }))
    .filter((row) =>
      matches(
        filter,
        row.name,
        row.pool,
        row.instanceType,
        row.zone,
        row.capacityType,
        stateText(row),
        row.blocker?.message,
      ),
    )
    .sort(COMPARE[order]);
}

function stateText({ state, reason, blocker }: NodeRow): string {
  if (reason) return `${state}: ${reason}`;
  return blocker && state === 'ready' ? `held: ${ADVICE[blocker.code].title}` : state;
}

/** A bar of this `width`, if any, and the figure. */
function gauge(title: string, resource: 'cpu' | 'memory', width: number, from: number): Column<NodeRow>[] {
  const figure = (node: NodeRow) => percent(shareOf(node, resource)).padStart(4);
  const bar = (node: NodeRow) => {
    const share = Math.min(1, shareOf(node, resource) ?? 0);
    return (share < 0.5 ? yellow : green)('■'.repeat(Math.round(share * width)).padEnd(width, '·'));
  };
  if (width === 0) return [{ title, from, right: true, cell: figure }];
  return [
    { title, from, cell: bar },
    { title: '', from, cell: figure },
  ];
}

/** What a window can hold depends on how long the cluster's names are. */
export function nodeColumns(nodes: ListedNode[], columns: number, prices: Currency): Column<NodeRow>[] {
  const names = nodes.reduce((most, { name }) => Math.max(most, name.length), 4);
  const bar = columns - names >= 120 ? 12 : columns - names >= 68 ? 6 : 0;
  return [
    { title: 'NODE', cell: ({ name }) => name.padEnd(names) },
    { title: 'POOL', from: names + 95, cell: ({ pool }) => pool ?? '' },
    { title: 'TYPE', from: names + 52, cell: ({ instanceType }) => instanceType ?? '' },
    { title: 'ZONE', from: names + 130, cell: ({ zone }) => zone ?? '' },
    { title: 'CAPACITY', from: names + 142, cell: ({ capacityType }) => capacityType },
    ...gauge('CPU', 'cpu', bar, 0),
    ...gauge('MEMORY', 'memory', bar, names + 36),
    { title: 'PODS', right: true, from: names + 86, cell: ({ requested }) => grouped(requested.pods) },
    {
      title: 'A MONTH',
      right: true,
      from: names + 78,
      cell: ({ price }) => (price === null ? '' : money(perMonth(price), prices)),
    },
    {
      title: 'STATE',
      cell: (row) => (row.blocker && row.state === 'ready' ? yellow : TINTS[row.state])(stateText(row)),
    },
  ];
}

/** What its row has no room for. */
export function nodeDetail({ name, pool, instanceType, zone, capacityType, blocker }: NodeRow): Line {
  const facts = [pool && `pool ${pool}`, instanceType, zone, capacityType].filter(Boolean).join(', ');
  return [`  ${name}: `, blocker ? yellow(blocker.message) : dim(facts)];
}

const isUnderWay = ({ phase }: CommandRow['nodes'][number]) => phase !== 'waiting';

/** Those under way first. */
export const commandRows = (commands: CommandRow[], { filter }: View) =>
  commands
    .filter(({ reason, nodes, launches }) => matches(filter, reason, ...nodes.map(({ name }) => name), ...launches))
    .sort((a, b) => Number(b.nodes.some(isUnderWay)) - Number(a.nodes.some(isUnderWay)));

export function commandColumns(now: number): Column<CommandRow>[] {
  const lead = ({ nodes }: CommandRow) => nodes.find(isUnderWay) ?? nodes[0];
  const age = (row: CommandRow) => lapse(Math.max(0, now - Date.parse(lead(row)?.since ?? '') || 0) / 1000);
  const change = ({ nodes, launches }: CommandRow) =>
    listOf(nodes.map(({ name }) => name)) + (launches.length > 0 ? ` → ${listOf(launches)}` : '');
  return [
    { title: 'REASON', cell: ({ reason }) => reason },
    { title: 'PHASE', cell: (row) => (row.nodes.some(isUnderWay) ? cyan : dim)(lead(row)?.phase ?? '') },
    { title: 'FOR', right: true, cell: age },
    { title: 'NODES → REPLACEMENTS', cell: change },
  ];
}

/** The latest first. */
export const eventRows = (events: Happening[], { filter }: View) =>
  events.filter(({ event }) => !filter || matches(filter, ...Object.values(event).flat())).reverse();

export const eventLine = (happening: Happening): Line => [
  dim(`  ${localTime(happening.event.time).slice(11)}  `),
  ...eventWords(happening, 3),
];
