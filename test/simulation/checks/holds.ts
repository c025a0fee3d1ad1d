// When each control holds a node, as docs/controls.md has it. Each is named after the part of the file that it reads.
import { SKIP, WINDOW, ZONE } from '../../../protocol/names.ts';
import { deadlineOf } from '../cluster/pools.ts';
import { commandOf, controllerOf, controllers, holds, isDeleting, isReady, nameOf } from '../cluster/read.ts';
import { claimOf, ownerOf, podsOf, poolOf, recordOf, workloadsOn } from '../cluster/read.ts';
import { cpuOf } from '../cluster/scheduler.ts';

/** Durations here have one unit. */
export const msOf = (text) => parseInt(text) * { s: 1000, m: 60_000, h: 3_600_000 }[text.at(-1)];

const formats = new Map();

/** Windows here are hours alone, such as `09:00-09:02`, with or without a zone after them. */
function isWithin(window, usualZone, now) {
  const [from, to, timeZone = usualZone ?? 'UTC'] = window.split(/[- ]/);
  if (!formats.has(timeZone)) formats.set(timeZone, new Intl.DateTimeFormat('en-GB', { timeZone, timeStyle: 'short' }));
  const time = formats.get(timeZone).format(now);
  return from < to ? from <= time && time < to : from <= time || time < to;
}

const createdAt = ({ metadata }) => Date.parse(metadata.creationTimestamp);
const living = (store, node) => workloadsOn(store, nameOf(node)).filter((pod) => !isDeleting(pod));
const isSaving = (reason) => reason === 'empty' || reason === 'underutilized';
const zoneOf = (node) => node?.metadata.labels[ZONE];
/** Launches that are on their way could make room of any kind. */
const isGrowing = (store) =>
  store.all('nodes').some((node) => recordOf(node)?.launch.length > 0) ||
  store.all('nodeclaims').some((claim) => !holds(claim, 'Initialized'));

/** A node is due a twentieth of its lifetime before its deadline, and in the second half of that no workload holds it. */
function isPastLastCall({ store, clock }, node, reason) {
  const claim = claimOf(store, node);
  return (
    reason === 'expired' && (!claim || deadlineOf(store, claim) - clock.now() <= 25 * parseInt(claim.spec.expireAfter))
  );
}

const byWorkloads = (isHeld) => (simulation, node, reason, past) =>
  reason !== 'misplaced' && !isPastLastCall(simulation, node, reason) && isHeld(simulation, node, reason, past);

function isRollingOut({ store, clock, config }, pod) {
  const deploymentOf = (set) => set && ownerOf(set)?.name;
  const own = deploymentOf(controllerOf(store, pod));
  const sets = controllers(store).filter((set) => own && deploymentOf(set) === own && set.spec.replicas > 0);
  return sets.length > 1 && clock.now() < Math.max(...sets.map(createdAt)) + msOf(config.holdStill.rollouts ?? '30m');
}

function isTeamHeld({ store, clock, config }, node, reason) {
  const drifted = claimOf(store, node)?.status.conditions.find(({ type }) => type === 'Drifted');
  const maxDelay = msOf(config.teams.maxDelay);
  return living(store, node).some((pod) => {
    const { [SKIP]: skip, [WINDOW]: window } = pod.metadata.annotations ?? {};
    const since = reason === 'drifted' && drifted ? Date.parse(drifted.lastTransitionTime) : createdAt(pod);
    const objects = skip?.includes(reason) || (window && !isWithin(window, config.timeZone, clock.now()));
    return objects && reason !== 'expired' && clock.now() < since + maxDelay;
  });
}

const ALWAYS = ['chosen', 'evicted'];

export const HOLDS = {
  windows: {
    forbids: ALWAYS,
    holds({ config: { windows, timeZone }, clock }, _, reason) {
      const about = windows.filter(({ reasons }) => reasons?.includes(reason) ?? true);
      const now = (kind) => about.filter((one) => one[kind]).map((one) => isWithin(one[kind], timeZone, clock.now()));
      return now('deny').includes(true) || (now('allow').length > 0 && !now('allow').includes(true));
    },
  },
  'saving.monthly': {
    forbids: ['chosen'],
    holds: ({ config, cluster }, node, reason) =>
      reason === 'underutilized' && (730 * (cluster.priceOf(node) ?? 0)) / 1e6 < config.saving.monthly,
  },
  cooldown: {
    forbids: ['chosen'],
    holds: ({ config, store, clock }, node, reason, { evictions }) =>
      reason === 'underutilized' &&
      living(store, node).some((pod) =>
        evictions.some(({ owner, at }) => owner === ownerOf(pod)?.name && clock.now() < at + msOf(config.cooldown)),
      ),
  },
  wait: {
    forbids: ['chosen'],
    holds: ({ config, store, clock }, node, reason) =>
      clock.now() < Date.parse(claimOf(store, node)?.status.lastPodEventTime) + msOf(config.wait[reason] ?? '0s'),
  },
  spare: {
    forbids: ['chosen'],
    unlessItLaunches: true,
    holds({ config, store }, node, reason) {
      if (!isSaving(reason) || !isReady(node) || node.spec.taints?.some(({ key }) => key.includes('kubernetes.io')))
        return false;
      const peers = store
        .all('nodes')
        .filter((one) => one !== node && poolOf(one) === poolOf(node) && zoneOf(one) === zoneOf(node));
      const freeOn = (one) =>
        (1000 * parseFloat(one.status.allocatable.cpu)) / (one.status.allocatable.cpu.endsWith('m') ? 1000 : 1) -
        living(store, one).reduce((sum, pod) => sum + cpuOf(pod), 0);
      return !isGrowing(store) && peers.reduce((sum, one) => sum + freeOn(one), 0) < 1000 * config.spare.cpu;
    },
  },
  'keep.affinity': {
    forbids: ['chosen'],
    holds({ config, store }, node, reason) {
      const isGold = ({ metadata }) => metadata.labels.tier === 'gold';
      const prefers = living(store, node).some(({ spec }) => spec.affinity?.nodeAffinity);
      return (
        config.keep.affinity &&
        isSaving(reason) &&
        prefers &&
        isGold(node) &&
        store.all('nodes').filter(isGold).length === 1
      );
    },
  },
  /** The last node of a zone, with one of a pair of replicas that are spread over two. */
  'keep.spread': {
    forbids: ['chosen'],
    unlessItLaunches: true,
    holds({ config, store }, node, reason) {
      const isLast = store.all('nodes').filter((one) => zoneOf(one) === zoneOf(node)).length === 1;
      const isHalfOfPair = (pod) => {
        const zones = podsOf(store, ownerOf(pod).name).map(({ spec }) => zoneOf(store.find('nodes', spec.nodeName)));
        return zones.length === 2 && !zones.includes(undefined) && zones[0] !== zones[1];
      };
      const spread = living(store, node).filter(({ spec }) => spec.topologySpreadConstraints);
      return config.keep.spread && isSaving(reason) && isLast && !isGrowing(store) && spread.some(isHalfOfPair);
    },
  },
  teams: { forbids: ALWAYS, holds: byWorkloads(isTeamHeld) },
  jobs: {
    forbids: ALWAYS,
    holds: byWorkloads(
      ({ config, store, clock }, node, _, { closedAt }) =>
        living(store, node).some((pod) => ownerOf(pod)?.kind === 'Job') &&
        clock.now() < (closedAt.get(nameOf(node)) ?? Infinity) + msOf(config.jobs.deadline),
    ),
  },
  'holdStill.rollouts': {
    forbids: ALWAYS,
    holds: byWorkloads((simulation, node) =>
      living(simulation.store, node).some((pod) => isRollingOut(simulation, pod)),
    ),
  },
  'holdStill.notReadyNodes': {
    forbids: ALWAYS,
    holds: byWorkloads(({ config, store }, node) => {
      const isDown = (one, claim = claimOf(store, one)) =>
        !isReady(one) && holds(claim, 'Initialized') && !isDeleting(claim) && !recordOf(one) && !commandOf(claim);
      return isReady(node) && store.all('nodes').filter((one) => isDown(one)).length > config.holdStill.notReadyNodes;
    }),
  },
  'holdStill.pendingPods': {
    forbids: ALWAYS,
    holds: byWorkloads(({ config, store, clock }, node) => {
      // Those of a workload that has pods running may be the successors of evicted ones.
      const isStuck = (pod) => !pod.spec.nodeName && clock.now() - createdAt(pod) > 60_000 && !ownerOf(pod);
      return isReady(node) && store.all('pods').filter(isStuck).length > config.holdStill.pendingPods;
    }),
  },
  'stages.earlier': {
    forbids: ['chosen'],
    holds: ({ store, earlierStage }, node, reason) =>
      (reason === 'drifted' || reason === 'underutilized') &&
      holds(claimOf(store, node), 'Drifted') &&
      earlierStage.isUnsettled(),
  },
  /** Until some node has gone as drifted, and that a soak ago, no two may be going at once. */
  'stages.canary': {
    isOwnDoing: true,
    forbids: ['chosen'],
    holds({ config, store, clock }, node, reason, { drains, evictions }) {
      if (reason !== 'drifted') return false;
      const gone = [...drains.values()].find((one) => one.reason === 'drifted' && !store.find('nodes', one.node));
      const soakMs = Math.min(...config.stages.map(({ soak }) => msOf(soak)));
      if (gone && clock.now() >= gone.at + soakMs) return false;
      const isGoing = store.all('nodes').some((one) => one !== node && recordOf(one)?.reason === 'drifted');
      const isTried = store
        .all('nodeclaims')
        .some((claim) => poolOf(claim) === poolOf(node) && holds(claim, 'Initialized') && !holds(claim, 'Drifted'));
      return isGoing || Boolean(gone && isTried && drains.size === 1 && evictions.length > 0);
    },
  },
};
