// A status as `ebb status` prints it.
import { Deprovisioner } from '../../protocol/command.ts';
import { Role, type Status } from '../../protocol/events.ts';
import { describePause } from '../../protocol/pause.ts';
import { plural } from '../files/words.ts';
import { bold, dim, render, type Screen } from './report/screen.ts';
import { aMonth, lapse, perMonth } from './report/words.ts';

const MOST_LISTED = 8;

type Inventory = NonNullable<Status['inventory']>;

export function renderStatus(status: Status, screen: Screen): string {
  const { inventory, eligible, forecast } = status;
  const counted = Deprovisioner.options.filter((name) => name in eligible);
  const landed = `${forecast.hits} of ${forecast.hits + forecast.misses} moved pods landed where forecast`;
  const sections: Record<string, string[]> = {
    Cluster: [inventory ? size(inventory) : 'not read yet'],
    Paused: shortened(inventory?.pauses.map(describePause) ?? []),
    Pools: inventory ? pools(inventory) : [],
    Eligible: counted.length > 0 ? [counted.map((name) => `${name} ${eligible[name]}`).join(', ')] : [],
    'In flight': inventory ? inFlight(inventory) : [],
    Removed: removed(status),
    Held: held(status),
    Forecast: forecast.hitRate === null ? [] : [`${landed} (${Math.round(100 * forecast.hitRate)}%)`],
    Actors: actors(status),
  };
  const rows = Object.entries(sections).flatMap(([title, lines]) =>
    lines.map((line, index) => [dim(`  ${(index === 0 ? title : '').padEnd(10)} `), line]),
  );
  return render([[[bold(status.cluster), status.dryRun ? ' (dry run)' : ''], ...rows]], screen);
}

const shortened = (lines: string[], total = lines.length) =>
  total > MOST_LISTED ? [...lines.slice(0, MOST_LISTED), `and ${total - MOST_LISTED} more`] : lines;

function size(inventory: Inventory): string {
  const { nodes, pods, cost, unpriced, estimated } = inventory;
  const money =
    cost === null ? 'cost unknown' : `${estimated ? 'an estimated ' : ''}${aMonth(perMonth(cost), inventory)}`;
  const gap = cost !== null && unpriced > 0 ? `, and ${plural(unpriced, 'node')} with no known price` : '';
  return `${plural(nodes, 'node')}, ${plural(pods, 'pod')}, ${money}${gap}`;
}

function pools({ pools }: Inventory): string[] {
  if (pools.length === 0) return ['none'];
  return pools.map(({ name, nodes, adopted, fenced }) => {
    const fix = `(ebb adopt ${name})`;
    const state = !adopted ? `not adopted ${fix}` : fenced ? 'adopted' : `idle until Karpenter is fenced out ${fix}`;
    return `${name}: ${plural(nodes, 'node')}, ${state}`;
  });
}

function inFlight({ inFlight }: Inventory): string[] {
  const lines = inFlight.map(({ reason, nodes, launches }) => {
    const removing = shortened(nodes.map(({ name, phase }) => `${name} (${phase})`)).join(', ');
    return `${reason}: ${removing}${launches.length > 0 ? `, for ${plural(launches.length, 'new node')}` : ''}`;
  });
  return lines.length > 0 ? shortened(lines) : ['nothing'];
}

function removed({ trend, time, inventory }: Status): string[] {
  const [first, last] = [trend[0], trend.at(-1)];
  if (!first || !last || last.removed === first.removed) return [];
  const span = lapse(Math.min(86_400, (Date.parse(time) - Date.parse(first.time)) / 1000));
  const saved = perMonth(last.saving - first.saving)!;
  const saving = saved > 0 ? `, saving ${aMonth(saved, inventory)}` : '';
  return [`${plural(last.removed - first.removed, 'node')} in the last ${span}${saving}`];
}

/** A line for each reason, with one node as its example. */
const held = ({ blocked, blockers }: Status) =>
  Object.entries(blocked)
    .sort(([, a], [, b]) => b - a)
    .map(([code, count]) => {
      const example = blockers.find((blocker) => blocker.code === code);
      return `${code}: ${plural(count, 'node')}${example ? `; ${example.node}: ${example.message}` : ''}`;
    });

function actors({ actors }: Status): string[] {
  const ok = Role.options.filter((name) => actors.some(({ role, state }) => role === name && state === 'ok'));
  const absent = Role.options.filter((name) => !actors.some(({ role }) => role === name));
  return [
    ...(ok.length > 0 ? [`ok: ${ok.join(', ')}`] : []),
    ...actors
      .filter(({ state }) => state !== 'ok')
      .map(({ role, state, message }) => `${role} is ${state}${message ? `: ${message}` : ''}`),
    ...(absent.length > 0 ? [`not heard from: ${absent.join(', ')}`] : []),
  ];
}
