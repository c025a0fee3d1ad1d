// One picture of `ebb top`: the fleet above, the chosen cluster below, and the keys at the foot.
import { grouped, plural } from '../../files/words.ts';
import { localTime } from '../event-text.ts';
import { bold, cut, dim, inverse, red, render, yellow, type Line, type Screen } from '../report/screen.ts';
import { sum } from '../report/words.ts';
import { clusterColumns, shortName } from './clusters.ts';
import { costChart, costLine, costsOf, periodOf } from './costs.ts';
import { grid, highlighted, pointedAt, scrolled, spread, type Room } from './grid.ts';
import { PANES, type View } from './keys.ts';
import { commandColumns, commandRows, eventLine, eventRows, nodeColumns, nodeDetail, nodeRows } from './lists.ts';
import type { Fleet, Heard } from './watch.ts';

const ROWS_OF_A_STILL_CLUSTER = 36;

/** Exactly as tall as the screen, unless it is a still picture. Also brings the view's cursor within its list. */
export function drawFrame(fleet: Fleet, view: View, screen: Screen, now: number): string {
  const { columns, rows = 24 } = screen;
  const above = fleetLines(fleet, view, { columns, rows }, now);
  const room = { columns, rows: view.still ? ROWS_OF_A_STILL_CLUSTER : rows - above.length - 1 };
  const body = [...above, ...(fleet.chosen ? clusterLines(fleet, fleet.chosen, view, room, now) : [])];
  const lines = view.still ? body : [...padded(body, rows - 1), keysLine(view, columns)];
  return render([lines.map((line) => cut(line, columns))], { ...screen, columns: Infinity });
}

const padded = (lines: Line[], rows: number) => Array.from({ length: rows }, (_, row) => lines[row] ?? []);

function fleetLines({ clusters, chosen, connected }: Fleet, view: View, { columns, rows }: Room, now: number): Line[] {
  const total = (field: 'nodes' | 'pods') => sum(clusters.map(({ status }) => status.inventory?.[field] ?? 0));
  const size = `${plural(clusters.length, 'cluster')}, ${plural(total('nodes'), 'node')}, ${plural(total('pods'), 'pod')}`;
  const title = spread(
    [inverse(' ebb top '), '  ', connected ? size : red('NATS is out of reach; trying again')],
    [dim(localTime(now).slice(11))],
    columns,
  );
  if (clusters.length === 0)
    return [title, [], ['  Waiting for a monitor. Is `ebb run` up, with that among its --roles?']];

  const statuses = clusters.map(({ status }) => status);
  const costs = costsOf(statuses, chosen?.status ?? statuses[0]!);
  const period = periodOf(costs.trends, view.spanMs, now);
  const overview = view.pane === 'all';
  const chart = overview && rows >= 24 ? costChart(costs, period, columns, Math.min(8, Math.floor(rows / 8))) : [];
  const at = clusters.findIndex(({ status }) => status.cluster === chosen?.status.cluster);
  // A still picture cannot be scrolled, so it lists them all.
  const listed = view.still ? clusters.length : overview ? Math.max(2, Math.floor(rows / 6)) : 1;
  const room = { columns, rows: 1 + listed };
  const marked = clusters.length > 1 && !view.still && at >= 0 ? at : undefined;
  const gap = overview && rows >= 36 ? [[]] : [];
  return [
    title,
    ...gap,
    costLine(costs, period),
    ...chart,
    ...gap,
    ...grid(clusterColumns(period), clusters, room, marked, pointedAt),
    ...gap,
  ];
}

function clusterLines(
  fleet: Fleet,
  { status, events }: Heard,
  view: View,
  { columns, rows }: Room,
  now: number,
): Line[] {
  const listed = fleet.nodes?.nodes ?? [];
  const nodes = nodeRows(listed, status.blockers, view);
  const commands = commandRows(status.inventory?.inFlight ?? [], view);
  const happenings = eventRows(events, view);
  const { length } = { all: nodes, nodes, 'in flight': commands, events: happenings }[view.pane];
  view.cursor = Math.max(0, Math.min(view.cursor, length - 1));
  const cursor = view.still || length === 0 ? undefined : view.cursor;

  const rule = (title: string, note: string) => spread([dim('─ '), bold(title), ` ${note}`], [], columns + 1, '─');
  const nodePane = (height: number): Line[] => {
    const count = view.filter ? `${grouped(nodes.length)} of ${grouped(listed.length)}` : grouped(listed.length);
    const detail = cursor === undefined ? [] : [nodeDetail(nodes[cursor]!)];
    const room = { columns, rows: height - 1 - detail.length };
    return [
      rule(`Nodes of ${shortName(status.cluster)}`, fleet.nodes ? `${count}, by ${view.order}` : 'not listed yet'),
      ...grid(nodeColumns(listed, columns, status.inventory), nodes, room, cursor),
      ...detail,
    ];
  };
  const commandPane = (height: number, chosen?: number): Line[] => [
    rule('In flight', commands.length > 0 ? plural(commands.length, 'command') : 'nothing'),
    ...(commands.length > 0 ? grid(commandColumns(now), commands, { columns, rows: height - 1 }, chosen) : []),
  ];
  const eventPane = (height: number, chosen?: number): Line[] => {
    const { first, shown } = scrolled(happenings, height - 1, chosen);
    return [
      rule('Events', happenings.length > 0 ? 'latest first' : 'none in the last hour'),
      ...shown.map(eventLine).map((line, index) => (first + index === chosen ? highlighted(line, columns) : line)),
    ];
  };

  if (view.pane === 'in flight') return commandPane(rows, cursor);
  if (view.pane === 'events') return eventPane(rows, cursor);
  if (view.pane === 'nodes' || rows < 12) return nodePane(rows);
  // Heights that follow the window alone, so that nothing jumps as commands come and go.
  const [share, withEvents] = [Math.max(4, Math.floor(rows / 4)), rows >= 20];
  const top = nodePane(rows - share * (withEvents ? 2 : 1));
  const middle = view.still ? commandPane(share) : padded(commandPane(share), share);
  const left = rows - top.length - middle.length;
  return [...top, ...middle, ...(left >= 2 ? eventPane(left) : [])];
}

function keysLine({ pane, filter, typing }: View, columns: number): Line {
  if (typing) return spread([yellow(` /${filter}`), inverse(' ')], [dim('Enter keeps it, Esc clears it')], columns);
  const keys = {
    q: 'quit',
    '/': filter ? `"${filter}"` : 'filter',
    '←→': 'cluster',
    s: 'sort',
    ...(columns >= 90 && { t: 'span' }),
  };
  return spread(
    Object.entries(keys).flatMap(([key, does]) => [bold(` ${key}`), dim(` ${does} `)]),
    PANES.map((name, index) => (name === pane ? inverse : dim)(` ${index + 1} ${name} `)),
    columns,
  );
}
