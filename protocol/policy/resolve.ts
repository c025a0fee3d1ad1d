// Which settings are in force for a pool, and where each came from. All of ebb asks here.
import type { PoolFact } from '../cluster/facts.ts';
import type { Layer, SettingName, Settings } from './settings.ts';

export const DEFAULT_SETTINGS: Settings = {
  scoring: 'LeastAllocated',
  groups: [],
  surgeNamespaces: [],
  'deprovisioners.expiration': true,
  'deprovisioners.drift': true,
  'deprovisioners.emptiness': true,
  'deprovisioners.consolidation': true,
  'deprovisioners.misplacement': false,
  budgets: null,
  timeZone: 'UTC',
  windows: [],
  'rates.nodesPerHour': null,
  'rates.evictionsPerHour': null,
  'saving.percent': 10,
  'saving.monthly': 0,
  cooldown: '0s',
  'wait.empty': '0s',
  'wait.underutilized': '0s',
  'spare.cpu': '0',
  'spare.memory': '0',
  'keep.spread': false,
  'keep.affinity': false,
  'teams.maxDelay': null,
  'jobs.nodes': '0',
  'jobs.deadline': '6h',
  'holdStill.rollouts': '30m',
  'holdStill.notReadyNodes': null,
  'holdStill.pendingPods': null,
  'misplaced.preferred': false,
};

/** A `*` in the pattern stands for any text. */
export function matchesName(pattern: string, name: string): boolean {
  const [head, ...rest] = pattern.split('*');
  const tail = rest.pop();
  if (tail === undefined) return pattern === name;
  let at = head!.length;
  for (const part of rest) {
    if (!name.includes(part, at)) return false;
    at = name.indexOf(part, at) + part.length;
  }
  return name.startsWith(head!) && name.endsWith(tail) && at + tail.length <= name.length;
}

/** Of a pool that has not been read, only the name is known. */
type Pool = Pick<PoolFact, 'name'> & Partial<PoolFact>;

/** A pool's waits give way to the file's. But no file makes ebb remove what the pool rules out, or outrun its budgets. */
function ownSettings({ uid, consolidateAfterMs, onlyWhenEmpty, budgets }: Pool) {
  const wait = consolidateAfterMs ? `${consolidateAfterMs / 1000}s` : undefined;
  const never = uid !== undefined && consolidateAfterMs === undefined;
  return {
    weak: { 'wait.empty': wait, 'wait.underutilized': wait },
    strong: {
      ...(never && { 'deprovisioners.emptiness': false }),
      ...((never || onlyWhenEmpty) && { 'deprovisioners.consolidation': false }),
      ...(budgets && { budgets: null }),
    },
  };
}

/** The pool itself, or a part of the file. A setting with no source has its default. */
type Source = 'pool' | Layer['path'];
export type Resolved = { settings: Settings; sources: Partial<Record<SettingName, Source>> };

/** Later layers win, setting by setting. With no pool: the settings of the cluster as a whole. */
export function resolve(layers: readonly Layer[], pool?: Pool): Resolved {
  const resolved: Resolved = { settings: { ...DEFAULT_SETTINGS }, sources: {} };
  const lay = (source: Source, settings: Layer['settings'] = {}) => {
    for (const [name, value] of Object.entries(settings)) {
      if (value === undefined) continue;
      Object.assign(resolved.settings, { [name]: value });
      resolved.sources[name as SettingName] = source;
    }
  };
  const own = pool && ownSettings(pool);
  lay('pool', own?.weak);
  for (const { path, pools, settings } of layers) {
    if (pools?.some((pattern) => pool && matchesName(pattern, pool.name)) ?? true) lay(path, settings);
  }
  lay('pool', own?.strong);
  return resolved;
}
