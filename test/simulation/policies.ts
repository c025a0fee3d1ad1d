// The controls that a seed can run under. Each gives its part of the file, and adds what it needs to bite on.
import { SKIP, WINDOW, ZONE } from '../../protocol/names.ts';
import { NOW, object, ownedBy, pod, workload } from '../support/objects.ts';
import { isDeleting, nameOf } from './cluster/read.ts';

const STARTED = new Date(NOW).toISOString();
const SMALL = { cpu: '10m' };

/** Then the file is reloaded with no control left, and all that was held has to go. */
const LIFTED_AFTER_MS = 100_000;
export const LIFTED = { teams: { maxDelay: '0s' }, holdStill: { rollouts: '0s' } };

/** A Deployment half-way between two ReplicaSets, the newer just made. */
export function rollingOut(name, oldNodes, newNodes, options = SMALL) {
  const ownerReferences = ownedBy(object('apps/v1', 'Deployment', name));
  const [older, newer] = [workload(`${name}-old`, oldNodes, options), workload(`${name}-new`, newNodes, options)];
  Object.assign(older[0].metadata, { ownerReferences });
  Object.assign(newer[0].metadata, { ownerReferences, creationTimestamp: STARTED });
  return [older, newer];
}

export const prefersGold = {
  affinity: {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 100, preference: { matchExpressions: [{ key: 'tier', operator: 'In', values: ['gold'] }] } },
      ],
    },
  },
};

export const softlySpread = (app) => ({
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'ScheduleAnyway', labelSelector: { matchLabels: { app } } },
  ],
});

const removeAt = (ms, name) => (simulation) =>
  simulation.clock.after(ms, () => {
    const found = simulation.store.find('pods', name);
    if (found && !isDeleting(found)) simulation.store.remove(found);
  });

/** It is 05:45 in Kathmandu when a run begins. */
const anyWindow = (dice) => dice.pick('05:46-06:00', '05:00-05:46', '23:00-05:46');

export const POLICIES = {
  windows: ({ dice }) => ({
    config: {
      timeZone: 'Asia/Kathmandu',
      windows: [
        { [dice.pick('allow', 'deny')]: anyWindow(dice), reasons: dice.maybe(0.5, () => ['drifted', 'underutilized']) },
      ],
    },
  }),
  rates: ({ dice }) => ({
    config: { rates: dice.pick({ nodesPerHour: 1 }, { nodesPerHour: 2 }, { evictionsPerHour: 3 }) },
  }),
  saving: ({ dice }) => ({
    config: { saving: dice.pick({ percent: 40 }, { monthly: 100 }, { percent: 25, monthly: 150 }) },
  }),
  cooldown: () => ({ config: { cooldown: '10m' } }),
  wait({ dice, claims }) {
    for (const claim of claims) claim.status.lastPodEventTime = STARTED;
    return {
      config: { wait: dice.pick({ empty: '20s', underutilized: '1h' }, { empty: '1h', underutilized: '20s' }) },
    };
  },
  spare: ({ dice }) => ({ config: { spare: { cpu: dice.pick(1, 3, 6) } } }),
  keep({ dice, nodes }) {
    const gold = dice.pick(...nodes);
    gold.metadata.labels.tier = 'gold';
    const perZone = new Map(nodes.map((node) => [node.metadata.labels[ZONE], nameOf(node)]));
    return {
      config: { keep: dice.pick({ spread: true }, { affinity: true }) },
      objects: [
        workload('choosy', [nameOf(gold)], { ...SMALL, spec: prefersGold }),
        workload('pair', [...perZone.values()], { ...SMALL, spec: softlySpread('pair') }),
      ],
    };
  },
  teams: ({ dice, anyNode }) => ({
    config: { teams: { maxDelay: '1000h' } },
    objects: [
      workload('skips', [anyNode()], {
        ...SMALL,
        annotations: { [SKIP]: dice.pick('underutilized', 'drifted,underutilized') },
      }),
      workload('timed', [anyNode()], { ...SMALL, annotations: { [WINDOW]: `${anyWindow(dice)} Asia/Kathmandu` } }),
    ],
  }),
  jobs: ({ dice, anyNode }) => ({
    config: { jobs: { nodes: 1, deadline: dice.pick('20s', '1h') } },
    objects: workload('batch', [anyNode(), anyNode()], { ...SMALL, kind: 'Job' }),
    begin: removeAt(dice.pick(10_000, 40_000), 'batch-0'),
  }),
  rollouts: ({ dice, anyNode }) => ({
    config: { holdStill: { rollouts: dice.pick('40s', '30m') } },
    objects: rollingOut('shop', [anyNode()], [anyNode()]),
  }),
  notReadyNodes({ dice, nodes }) {
    const down = dice.pick(...nodes);
    down.status.conditions[0].status = 'False';
    down.spec.taints = [{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }];
    const heal = ({ store }) => {
      const found = store.find('nodes', nameOf(down));
      const taints = found?.spec.taints?.filter(({ key }) => !key.endsWith('not-ready'));
      if (found) store.update(found, { spec: { taints }, status: { conditions: [{ type: 'Ready', status: 'True' }] } });
    };
    return {
      config: { holdStill: { notReadyNodes: 0 } },
      begin: (simulation) => simulation.clock.after(dice.pick(15_000, 50_000), () => heal(simulation)),
    };
  },
  pendingPods: ({ dice }) => ({
    config: { holdStill: { pendingPods: 0 } },
    objects: pod('stuck', { spec: { nodeSelector: { [ZONE]: 'nowhere' } } }),
    begin: removeAt(dice.pick(15_000, 50_000), 'stuck'),
  }),
  stages({ dice, claims }) {
    for (const claim of claims.filter(() => dice.chance(0.8)))
      claim.status.conditions = [
        ...claim.status.conditions.filter(({ type }) => type !== 'Drifted'),
        { type: 'Drifted', status: 'True', lastTransitionTime: STARTED },
      ];
    return {
      config: {
        stages: [
          { clusters: ['earlier'], soak: '10s' },
          { clusters: ['simulated'], soak: '10s' },
        ],
      },
      begin({ earlierStage, clock }) {
        earlierStage.say(dice.pick('settled', 'rolling', 'halted', undefined));
        clock.after(dice.pick(0, 25_000), () => earlierStage.say('settled'));
        if (dice.chance(0.3)) clock.after(45_000, () => earlierStage.say(dice.pick('halted', undefined)));
      },
    };
  },
  misplacement({ dice, nodes }) {
    const home = dice.pick(...nodes);
    const nodeSelector = { [ZONE]: home.metadata.labels[ZONE] === 'zone-a' ? 'zone-b' : 'zone-a' };
    return {
      config: { deprovisioners: { misplacement: true, consolidation: dice.chance(0.5) } },
      objects: workload('astray', [nameOf(home), nameOf(home)], { ...SMALL, spec: { nodeSelector } }),
    };
  },
};

/** Only a scenario with NodePools, whose objects it changes. `begin` is to be called with the simulation. */
export function underPolicy(scenario, dice, name = dice.pick(...Object.keys(POLICIES))) {
  const ofKind = (kind) => scenario.objects.flat(Infinity).filter((one) => one?.kind === kind);
  const [nodes, claims] = [ofKind('Node'), ofKind('NodeClaim')];
  if (claims.length === 0) return undefined;
  const { config, objects, begin } = POLICIES[name]({
    dice,
    nodes,
    claims,
    anyNode: () => nameOf(dice.pick(...nodes)),
  });
  const { misplacement } = config.deprovisioners ?? {};
  return {
    ...scenario,
    config,
    objects: [scenario.objects, objects],
    begin(simulation) {
      simulation.note(`under ${JSON.stringify(config)}`);
      begin?.(simulation);
      simulation.clock.after(LIFTED_AFTER_MS, () => simulation.reload({ ...LIFTED, deprovisioners: { misplacement } }));
    },
  };
}
