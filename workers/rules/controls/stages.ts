// Staged drift: a cluster waits for those before it, and each of its pools for one canary node.
import type { PoolFact } from '../../../protocol/cluster/facts.ts';
import { ONLY, type ClusterState } from '../../../protocol/cluster/state.ts';
import type { Blocker } from '../../../protocol/command.ts';
import { hashOf } from '../../../protocol/hash.ts';
import type { StagedDrift, StageReport } from '../../../protocol/policy/history.ts';
import { driftOf } from '../drift.ts';
import type { Machine } from '../machines.ts';
import { lastCallOf } from '../reasons.ts';
import { held, perScene, timeText, type Case, type Control, type Scene } from './control.ts';

export type Drift = Pick<StagedDrift, 'template' | 'driftedAt'> & { nodes: string[]; resumedAt: number };

const templateOf = ({ template, requirements }: PoolFact) =>
  hashOf(JSON.stringify([template.settings, template.hashes, requirements]));

/** By pool: the drifted nodes that ebb is to replace. */
export function driftsOf({ state, machines, mode }: Pick<Scene, 'state' | 'machines' | 'mode'>): Map<string, Drift> {
  const [drifts, resumedAt] = [new Map<string, Drift>(), Date.parse(state.pauses.resumedAt ?? '') || 0];
  for (const machine of machines) {
    const [{ name, node, pool, settings }, since] = [machine, driftOf(machine)?.since];
    const isOurs = pool && !pool.static && (mode === 'preview' || pool.adopted) && settings['deprovisioners.drift'];
    if (since === undefined || !node || machine.deleting || !isOurs) continue;
    const drift = drifts.get(pool.name) ?? { template: templateOf(pool), driftedAt: since, nodes: [], resumedAt };
    drift.driftedAt = Math.max(drift.driftedAt, since);
    drift.nodes.push(name);
    drifts.set(pool.name, drift);
  }
  return drifts;
}

const driftsIn = perScene(driftsOf);

/** What a canary has shown holds only for the drift that it was the canary of, and not past a halt. */
export const isAbout = (staged: StagedDrift | undefined, drift: Drift): staged is StagedDrift =>
  staged !== undefined &&
  staged.phase !== 'done' &&
  staged.began >= drift.resumedAt &&
  staged.template === drift.template &&
  staged.driftedAt >= drift.driftedAt;

function stagedDriftOf(scene: Scene, { poolName }: Machine): StagedDrift | undefined {
  const [staged, drift] = [scene.history.drifts[poolName!], driftsIn(scene).get(poolName!)];
  return drift && isAbout(staged, drift) ? staged : undefined;
}

export const ownHalt = ({ pauses }: ClusterState) =>
  pauses.active.find(({ by, only }) => by === 'ebb' && only === 'drifted');

/** To replace a drifted node for another reason would launch from the same untried template. An empty one needs no launch. */
const isStaged = ({ state, now }: Scene, { machine, occasion }: Case) =>
  state.policy.stage !== undefined &&
  occasion !== 'empty' &&
  occasion !== 'misplaced' &&
  now < lastCallOf(machine, occasion) &&
  machine.settings['deprovisioners.drift'] &&
  driftOf(machine) !== undefined;

type Wait = { says: string; lifts: string | undefined; until: number };

const wait = (says: string, lifts: string | undefined, until = Infinity): Wait => ({ says, lifts, until });

export const heldInStage = ({ machine, occasion }: Case, { until, ...why }: Wait): Blocker =>
  held({ code: 'staged', control: 'stages', ...why, until: Math.min(until, lastCallOf(machine, occasion)) });

const whileStaged =
  (waitOf: (scene: Scene, about: Case) => Wait | undefined): Control =>
  (scene, about) => {
    const why = isStaged(scene, about) ? waitOf(scene, about) : undefined;
    return why && heldInStage(about, why);
  };

export const halts = whileStaged((scene) => {
  const own = ownHalt(scene.state);
  if (own) return wait(`the drift is halted: ${own.message}`, 'on `ebb resume`');
  const other = scene.state.tables.stages.get(ONLY)?.find(({ state }) => state === 'halted');
  return other && wait(`the drift is halted in ${other.cluster}: ${other.message}`, 'on `ebb resume` there');
});

function waitForFleet({ state, mode }: Scene): Wait | undefined {
  const [{ after, first }, heard] = [state.policy.stage!, state.tables.stages.get(ONLY)];
  const awaited = after.length > 0 ? after : first === undefined ? [] : [first];
  if (!heard && mode === 'live') return wait('no word comes from the fleet', 'when a monitor relays it');
  const reports = new Map(heard?.map((report) => [report.cluster, report]));
  const isAhead = (report: StageReport | undefined) =>
    report?.state === 'settled' || (after.length === 0 && report?.state === 'rolling');
  const cluster = awaited.find((name) => !isAhead(reports.get(name)));
  if (cluster === undefined) return undefined;
  const how = heard ? (reports.get(cluster)?.message ?? 'it is silent') : 'only `ebb run` hears how far it is';
  return wait(
    `${cluster} goes first, and ${how}`,
    after.length > 0 ? 'when it has soaked' : 'when its canary has soaked',
  );
}

const waitsInFleet = perScene(waitForFleet);

/** Whether one node of its pool has to go alone first. `Quotas` sees to it that only one does. */
export const needsCanary = (scene: Scene, about: Case) =>
  isStaged(scene, about) && stagedDriftOf(scene, about.machine)?.phase !== 'rolling';

export function waitForCanary({ state }: Scene, name: string, soakEnds?: number): Wait {
  const minutes = state.policy.stage!.soakMs / 60_000;
  if (soakEnds === undefined) return wait(`the canary ${name} goes first`, `${minutes} minutes after it has gone`);
  return wait(`the replacement of the canary ${name} is soaking`, undefined, soakEnds);
}

export const stages = whileStaged((scene, about) => {
  const [{ first, soakMs }, staged] = [scene.state.policy.stage!, stagedDriftOf(scene, about.machine)];
  const inFleet = waitsInFleet(scene);
  if (inFleet || staged?.phase === 'rolling') return inFleet;
  if (!staged && scene.mode === 'live') return wait('it has only just drifted', 'when the executor has noted it');
  // A change may reach this cluster before it reaches the earlier ones, which would still report all well.
  const from = staged && first !== undefined ? staged.began + soakMs : 0;
  if (scene.now < from) return wait('the same change may yet reach the clusters that go first', undefined, from);
  if (staged?.canary) return waitForCanary(scene, staged.canary.name, staged.soakEnds);
  return about.occasion === 'drifted'
    ? undefined
    : wait('it has drifted, and no canary has gone', 'when one has soaked');
});

/** What the later stages wait on. */
export function stageReport(scene: Pick<Scene, 'state' | 'machines' | 'history'>): Omit<StageReport, 'cluster'> {
  const halt = ownHalt(scene.state);
  if (halt) return { state: 'halted', message: halt.message ?? '' };
  const drifts = [...driftsOf({ ...scene, mode: 'live' })];
  const untried = drifts.find(([pool, drift]) => {
    const staged = scene.history.drifts[pool];
    return !isAbout(staged, drift) || staged.phase === 'canary';
  });
  if (untried) return { state: 'canary', message: `its pool ${untried[0]} has yet to pass its canary` };
  const left = drifts.flatMap(([, { nodes }]) => nodes);
  if (left.length > 0)
    return { state: 'rolling', message: `it has drifted nodes left: ${left.length}, such as ${left[0]}` };
  const [pool, soaking] = Object.entries(scene.history.drifts).find(([, { phase }]) => phase !== 'done') ?? [];
  if (!soaking) return { state: 'settled', message: 'it has no drift' };
  const until = soaking.soakEnds ? ` until ${timeText(soaking.soakEnds)}` : '';
  return { state: soaking.phase === 'canary' ? 'canary' : 'rolling', message: `its pool ${pool} is soaking${until}` };
}
