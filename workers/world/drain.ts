// Drains a node in the simulator, as the executor would: taint it, then move the hardest pods first.
import type { Blocker, Move } from '../../protocol/command.ts';
import { DRAIN_TAINT } from '../../protocol/names.ts';
import { compareText, tolerates } from '../../protocol/selectors.ts';
import type { Chooser } from '../simulator/hints.ts';
import type { PodClass, SimNode, SimPod } from '../simulator/model.ts';
import { place, type Landing, type Placed } from '../simulator/place.ts';
import { whyNoRoom } from '../simulator/refusals.ts';
import { SAMPLE } from '../simulator/scheduler.ts';
import { DRAINING, type World } from './world.ts';

/** Evicted pods, and the pending ones that were counting on the node. */
export const needsRoom = ({ movable }: SimPod) => movable;

export const isEviction = ({ fact }: SimPod) => fact?.bound === true;

/** It requires the company of another pod. */
export const follows = ({ cls }: SimPod) => cls.shape.affinity.length > 0;

export const movesOf = (landed: readonly Landing[]): Move[] =>
  landed.filter(({ pod }) => isEviction(pod)).map(({ pod, node }) => ({ pod: pod.key, to: node.name }));

const clusterTotals = new WeakMap<World, number[]>();

/** The pod's share of the cluster, summed over resources, so that a scarce one such as a GPU weighs most. */
function hardness(world: World): (cls: PodClass) => number {
  let totals = clusterTotals.get(world);
  if (!totals) {
    const nodes = [...world.state.tables.nodes.values()];
    totals = world.cluster.classes.columns.map((name) =>
      nodes.reduce((sum, { allocatable }) => sum + (allocatable[name] ?? 0), 1),
    );
    clusterTotals.set(world, totals);
  }
  return ({ successor: { amounts } }) => {
    let share = 0;
    for (let column = 0; column < amounts.length; column++) share += amounts[column]! / totals[column]!;
    return share;
  };
}

const byKey = (a: SimPod, b: SimPod) => compareText(a.key, b.key);

export function hardestFirst(world: World, pods: readonly SimPod[], tieBreak = byKey): SimPod[] {
  const of = hardness(world);
  return pods.toSorted((a, b) => of(b.cls) - of(a.cls) || tieBreak(a, b));
}

export const forecaster =
  (world: World): Chooser =>
  (pod) =>
    world.scheduler.forecast(pod);

function taintForDrain({ cluster }: World, node: SimNode): void {
  cluster.close(node);
  if (!node.taints.includes(DRAINING)) cluster.taint(node, DRAINING);
}

/** A pod that tolerates every taint is not kept off the node, which is by then the emptiest there is. */
function comesBack({ scheduler, cluster }: World, { cls }: SimPod, node: SimNode): boolean {
  if (!tolerates(cls.shape.tolerations, DRAINING)) return false;
  return scheduler.best(cls, scheduler.feasible(cls, [node, ...cluster.open], SAMPLE)) === node;
}

const isChoosy = ({ scheduler }: World, { cls }: SimPod) =>
  scheduler.rulesOf(cls).length + cls.shape.nodeSelector.length + cls.shape.volumeClaims.length > 0 ||
  cls.shape.nodeAffinity !== undefined;

/** The node stays in the cluster, closed and tainted, with the pods that failed still on it. */
export function drain(world: World, node: SimNode, choose: Chooser, { stopAtFirstFailure = true } = {}): Placed {
  const { cluster } = world;
  taintForDrain(world, node);
  const attempt = (pods: SimPod[]) =>
    place(cluster, pods, (pod) => (comesBack(world, pod, node) ? undefined : choose(pod)), { stopAtFirstFailure });
  const [start, pods] = [cluster.checkpoint(), hardestFirst(world, node.pods.filter(needsRoom))];
  const first = attempt(pods);
  const [culprit] = first.failed;
  if (!culprit || pods.length === 1 || !isChoosy(world, culprit)) return first;
  // Size is only a guess at hardness. A pod that follows another must go after it; any other choosy one, before the rest.
  const [early, late] = follows(culprit)
    ? [pods.filter((pod) => !follows(pod)), pods.filter(follows)]
    : [[culprit], pods.filter((pod) => pod !== culprit)];
  if (early[0] === pods[0] && !follows(culprit)) return first;
  cluster.rollback(start);
  return attempt([...early, ...late]);
}

/** Asked in the state that a failed `drain` leaves. */
export function whyStuck(world: World, pod: SimPod): Blocker {
  const node = pod.node!;
  const returns = world.cluster.tentatively(() => {
    world.cluster.unbind(pod);
    return world.scheduler.forecast(pod) !== undefined && comesBack(world, pod, node);
  });
  if (!returns) return whyNoRoom(world.scheduler, pod);
  return {
    code: 'taint',
    message: `${pod.key} tolerates ${DRAIN_TAINT}, so its successor would land on this node again`,
    pod: pod.key,
    object: DRAIN_TAINT,
  };
}
