// Settings for people: one to a line, with those that are not defaults standing out.
import type { Stage } from '../../../protocol/policy/settings.ts';
import { bold, dim, render, table, type Line, type Screen, type Span } from './screen.ts';

export type SettingsReport = {
  cluster: string | null;
  pool: string | null;
  poolWasRead: boolean;
  stage: Stage | null;
  settings: { name: string; value: unknown; from: string }[];
};

/** As YAML would have it on one line. */
function inline(value: unknown): string {
  if (value === null) return 'none';
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (typeof value !== 'object') return `${value as string}`;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{ ${fields.map(([key, field]) => `${key}: ${inline(field)}`).join(', ')} }`;
}

function rowsOf({ name, value, from }: SettingsReport['settings'][number]): Span[][] {
  const [first = 'none', ...more] = Array.isArray(value) ? value.map(inline) : [inline(value)];
  const row = from === 'default' ? [name, dim(from), first] : [bold(name), from, bold(first)];
  return [row, ...more.map((item) => ['', '', from === 'default' ? item : bold(item)])];
}

function stageLine({ after, first, soakMs }: Stage): Line {
  const turn = after.length > 0 ? `after ${after.join(', ')}` : first ? `after the canary of ${first}` : 'first';
  return [`Drifted nodes here go ${turn}, with a soak of ${soakMs / 60_000} minutes.`];
}

export function renderSettings(
  { cluster, pool, poolWasRead, stage, settings }: SettingsReport,
  screen: Screen,
): string {
  const [what, where] = [pool === null ? 'every pool' : `pool ${pool}`, cluster === null ? '' : ` in ${cluster}`];
  const notes = [
    ...(cluster === null ? ['No cluster is named, so no override by cluster applies. Name one with --cluster.'] : []),
    ...(pool === null ? ['Name a pool to add its own settings, and the overrides for it.'] : []),
    ...(pool !== null && !poolWasRead ? ["The cluster was not read, so the pool's own settings are left out."] : []),
  ];
  return render(
    [
      [
        [bold(`Settings for ${what}${where}`)],
        ...table([['setting', 'from', 'value'].map(dim), ...settings.flatMap(rowsOf)], 'lll'),
      ],
      stage ? [stageLine(stage)] : [],
      notes.map((note) => [dim(note)]),
    ],
    screen,
  );
}
