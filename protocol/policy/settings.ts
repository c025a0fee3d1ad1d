// Every setting that can be overridden, by the name under which `ebb config` and `ebb explain` show it. A dot is a level
// of the file. Values stay as they were written.
import { z } from 'zod';
import { Reason } from '../command.ts';
import * as field from './fields.ts';

const { countOrShare, duration, listOf, number, onOrOff, orNone, section } = field;

/** What ebb can be about to disturb a pod for. */
export const Occasion = z.enum([...Reason.options, 'misplaced']);
export type Occasion = z.infer<typeof Occasion>;

const windows = listOf(
  section({
    allow: field.window.optional(),
    deny: field.window.optional(),
    reasons: listOf(
      // Budgets spell them with a capital.
      z.preprocess((word) => (typeof word === 'string' ? word.toLowerCase() : word), field.oneOf(Occasion.options)),
      'reasons',
    )
      .min(1, 'must name a reason. Leave it out for all of them')
      .optional(),
  }).refine(({ allow, deny }) => !allow !== !deny, 'must have either allow or deny'),
  'windows',
).max(100, 'must be at most 100');

const groups = listOf(
  section({
    name: field.name('a group'),
    selector: field.selector,
    budgets: field.budgets.optional(),
    giveBackAfter: duration('1s').default('30m'),
  }),
  'groups',
).refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'must each have a name of their own');

/** The longest cooldown, and so for how long a move is remembered. */
export const LONGEST_COOLDOWN_HOURS = 168;

export const CLUSTER_SETTINGS = {
  scoring: field.oneOf(['LeastAllocated', 'MostAllocated']).describe("How the cluster's scheduler scores resources"),
  groups: groups.describe('The plain nodes that ebb may drain'),
  surgeNamespaces: listOf(field.name('a namespace'), 'namespaces').describe('Where lone replicas surge unasked'),
};

export const POOL_SETTINGS = {
  'deprovisioners.expiration': onOrOff.describe('Replace nodes that reach the end of their lifetime'),
  'deprovisioners.drift': onOrOff.describe('Replace nodes that no longer match their pool'),
  'deprovisioners.emptiness': onOrOff.describe('Remove nodes that run only daemons'),
  'deprovisioners.consolidation': onOrOff.describe('Remove or replace underused nodes'),
  'deprovisioners.misplacement': onOrOff.describe('Evict misplaced pods that have a better place'),
  budgets: orNone(field.budgets).describe('For pools that have none of their own'),
  timeZone: field.timeZone.describe('Of every window that names none'),
  windows: windows.describe('When each reason may and may not act'),
  'rates.nodesPerHour': orNone(number(0, 1000)).describe('The most nodes drained in any hour'),
  'rates.evictionsPerHour': orNone(number(0, 1_000_000)).describe('The most pods evicted in any hour'),
  'saving.percent': number(10, 100, { unit: '%' }).describe('The least share of its price that a node must save'),
  'saving.monthly': number(0, 1_000_000, { unit: '$', whole: false }).describe(
    'The least that it must save, in the currency of the prices',
  ),
  cooldown: duration('0s', `${LONGEST_COOLDOWN_HOURS}h`).describe('Before a workload is moved again to save'),
  'wait.empty': duration().describe('With no change to its pods, before an empty node goes'),
  'wait.underutilized': duration().describe('With no change to its pods, before an underused node goes'),
  'spare.cpu': field.quantity('4 or 500m').describe('Unrequested CPU to keep in each zone'),
  'spare.memory': field.quantity('16Gi').describe('Unrequested memory to keep in each zone'),
  'keep.spread': onOrOff.describe('No saving may break a ScheduleAnyway spread'),
  'keep.affinity': onOrOff.describe('No saving may move a pod to where it prefers less'),
  'teams.maxDelay': orNone(duration()).describe("The longest that a pod's own window or opt-out holds a node"),
  'jobs.nodes': countOrShare.describe('How many nodes may be closed to new pods until their Jobs end'),
  'jobs.deadline': duration('1s').describe('For how long at most'),
  'holdStill.rollouts': duration().describe('The longest that a rollout holds the nodes of its pods'),
  'holdStill.notReadyNodes': orNone(countOrShare).describe('Hold still while more nodes than this are NotReady'),
  'holdStill.pendingPods': orNone(countOrShare).describe('Hold still while more pods than this are Pending'),
  'misplaced.preferred': onOrOff.describe('A pod is also misplaced if it prefers another node'),
};

export const Settings = z.object({ ...CLUSTER_SETTINGS, ...POOL_SETTINGS });
export type Settings = z.infer<typeof Settings>;
export type SettingName = keyof Settings;

/** One part of the file. With no `pools` it is about all of them. */
export const Layer = z.object({
  path: z.array(z.union([z.string(), z.number()])),
  pools: z.array(z.string()).optional(),
  settings: Settings.partial(),
});
export type Layer = z.infer<typeof Layer>;

/** A cluster's place in the stages of a drift. */
export const Stage = z.object({
  /** The clusters of the earlier stages. */
  after: z.array(z.string()),
  /** The fleet's first cluster, whose canary goes before anything else, unless that is this one. */
  first: z.string().optional(),
  soakMs: z.number(),
  readyWithinMs: z.number(),
});
export type Stage = z.infer<typeof Stage>;
