// The configuration file. Every setting has a default, so no file at all is a valid configuration.
import { z } from 'zod';
import type { Policy } from './cluster/facts.ts';
import { DEFAULT_BUDGETS } from './cluster/state.ts';
import { Deprovisioner } from './command.ts';
import { parseDuration } from './duration.ts';
import { GROUP_PREFIX } from './names.ts';
import { duration, listOf, name, names, section } from './policy/fields.ts';
import { matchesName, resolve } from './policy/resolve.ts';
import { CLUSTER_SETTINGS, Settings, type Layer, type Stage } from './policy/settings.ts';
import { budgetOf } from './reduce/budgets.ts';
import { groupPool } from './reduce/group.ts';
import { selectorOf } from './reduce/selectors.ts';

/** Every setting, under its heading if its name has one, beside these `others`. */
function withSettings<Shape extends z.ZodRawShape>(others: Shape) {
  const [plain, headed] = [{} as Record<string, z.ZodType>, new Map<string, Record<string, z.ZodType>>()];
  for (const [setting, schema] of Object.entries(Settings.shape)) {
    const [heading, key] = setting.split('.') as [string, string?];
    if (key) headed.set(heading, { ...headed.get(heading), [key]: schema.optional() });
    else plain[setting] = schema.optional();
  }
  for (const [heading, shape] of headed) plain[heading] = section(shape).optional();
  return section({ ...others, ...plain } as Shape);
}

/** The reverse: the settings that a part of the file gives, by name. */
function settingsIn(part: object): Layer['settings'] {
  const given = Object.keys(Settings.shape).map((setting) => {
    const value = setting.split('.').reduce<unknown>((within, key) => within && Reflect.get(within, key), part);
    return [setting, value] as const;
  });
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}

const override = withSettings({
  clusters: names('clusters').optional().describe('Those that it is about. A * stands for any text'),
  pools: names('pools').optional().describe('Those that it is about. A * stands for any text'),
}).superRefine((part, context) => {
  if (!part.clusters && !part.pools) context.addIssue('must name clusters, pools or both');
  const misfit = part.pools && Object.keys(CLUSTER_SETTINGS).find((setting) => setting in part);
  if (misfit) context.addIssue({ code: 'custom', path: [misfit], message: 'is set for whole clusters, not for pools' });
});

const stages = listOf(
  section({
    clusters: names('clusters').refine(
      (all) => !all.join().includes('*'),
      'must give each name in full, so that a silent cluster is missed',
    ),
    soak: duration().default('30m').describe('How long all must stay well after the canary, and after the last node'),
    readyWithin: duration('1s').default('10m').describe('For new nodes and moved pods, or the drift halts'),
  }),
  'stages',
).superRefine((all, context) => {
  const seen = new Set<string>();
  const twice = all.flatMap(({ clusters }) => clusters).find((cluster) => seen.size === seen.add(cluster).size);
  if (twice !== undefined) context.addIssue(`must name the cluster "${twice}" only once`);
});

export const Config = withSettings({
  version: z.literal([1, '1'], {
    error: ({ input }) =>
      input === undefined
        ? 'is missing. Begin the file with "version: 1"'
        : 'must be 1, the only one that this release reads',
  }),
  namespace: name('a namespace').default('kube-system').describe('Where ebb keeps its Lease and its ConfigMap'),
  catalog: z
    .string('must be a file or a URL')
    .min(1, 'must be a file or a URL')
    .optional()
    .describe('A file or URL of prices. --catalog overrides it'),
  stages: stages.optional().describe('The order in which clusters replace their drifted nodes'),
  overrides: listOf(override, 'overrides').optional().describe('Settings for some clusters or pools. The last wins'),
});
export type Config = z.infer<typeof Config>;

export const defaultConfig = (): Config => Config.parse({ version: 1 });

/** The top of the file, then each override. */
export const partsOf = (config: Config): (Layer & { clusters?: string[] })[] => [
  { path: [], settings: settingsIn(config) },
  ...(config.overrides ?? []).map((part, index) => {
    return { path: ['overrides', index], clusters: part.clusters, pools: part.pools, settings: settingsIn(part) };
  }),
];

function layersOf(config: Config, cluster: string | undefined): Layer[] {
  const isMeant = (pattern: string) => cluster !== undefined && matchesName(pattern, cluster);
  return partsOf(config).flatMap(({ clusters, ...layer }) =>
    (clusters?.some(isMeant) ?? true) && Object.keys(layer.settings).length > 0 ? [layer] : [],
  );
}

/** A cluster that no stage names comes after them all, with the times of the last. */
function stageOf({ stages = [] }: Config, cluster: string | undefined): Stage | undefined {
  if (cluster === undefined || stages.length === 0) return undefined;
  const index = stages.findIndex(({ clusters }) => clusters.includes(cluster));
  const [{ soak, readyWithin }, first] = [stages.at(index)!, stages[0]!.clusters[0]!];
  return {
    after: (index < 0 ? stages : stages.slice(0, index)).flatMap(({ clusters }) => clusters),
    ...(first !== cluster && { first }),
    soakMs: parseDuration(soak)!,
    readyWithinMs: parseDuration(readyWithin)!,
  };
}

/** All that the file says of one cluster. With no name, no override by cluster applies, and no stage. */
export function policyOf(config: Config, cluster?: string): Policy {
  const [layers, stage] = [layersOf(config, cluster), stageOf(config, cluster)];
  const { settings } = resolve(layers);
  const isOnAnywhere = (deprovisioner: Deprovisioner) =>
    settings[`deprovisioners.${deprovisioner}`] ||
    layers.some((layer) => layer.pools && layer.settings[`deprovisioners.${deprovisioner}`]);
  const groups = settings.groups.map(({ name, selector, giveBackAfter, budgets: own }) => {
    const budgets = own ?? resolve(layers, { name: GROUP_PREFIX + name }).settings.budgets;
    const pool = groupPool(name, budgets?.map(budgetOf) ?? DEFAULT_BUDGETS, parseDuration(giveBackAfter)!);
    return { selector: selectorOf(selector), pool };
  });
  return {
    layers,
    deprovisioners: Object.fromEntries(
      Deprovisioner.options.map((one) => [one, isOnAnywhere(one)]),
    ) as Policy['deprovisioners'],
    scoring: settings.scoring,
    ...(groups.length > 0 && { groups }),
    ...(settings.surgeNamespaces.length > 0 && { surgeNamespaces: settings.surgeNamespaces }),
    ...(stage && { stage }),
  };
}
