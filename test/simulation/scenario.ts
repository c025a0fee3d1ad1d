// A small cluster with something to do: nodes that are empty, underused, drifted or expiring, and reasons not to.
import { DO_NOT_DISRUPT, HOSTNAME, ZONE } from '../../protocol/names.ts';
import { instanceType, machine, node, NOW, object, pdb, pod, pool, volume, workload } from '../support/objects.ts';
import * as v1alpha5 from '../support/v1alpha5.ts';
import { GROUP } from './cluster/read.ts';

const ZONES = ['zone-a', 'zone-b'];
/** The larger, the cheaper a core, so that several nodes can be worth replacing with one. */
const TYPES = { small: { cpu: 2, price: 0.13 }, medium: { cpu: 4, price: 0.2 }, large: { cpu: 8, price: 0.33 } };
export const CATALOG = Object.entries(TYPES).map(([name, size]) => instanceType(name, { ...size, zones: ZONES }));

/** A large node for less, but not for a tenth less. */
export const BARGAIN = instanceType('bargain', { cpu: 8, price: 0.3, zones: ZONES });

const LIFETIME_S = 1_000_000;
const OPT_OUT = { [DO_NOT_DISRUPT]: 'true' };

export const expiringIn = (seconds) => ({
  expireAfter: `${LIFETIME_S}s`,
  createdAt: new Date(NOW + 1000 * (seconds - LIFETIME_S)).toISOString(),
});

/** For each kind of pool: its own and one that is not ebb's, how its nodes are built, and what else it needs. */
const KINDS_OF_POOL = {
  nodePool: (budgets) => ({
    pools: [pool('default', { budgets }), pool('theirs', { adopted: false })],
    build: machine,
  }),
  provisioner: (budgets) => ({
    pools: [
      v1alpha5.provisioner('default', {
        switches: { consolidation: { enabled: true }, ttlSecondsUntilExpired: LIFETIME_S },
      }),
      v1alpha5.provisioner('theirs', { adopted: false }),
    ],
    build: v1alpha5.machine,
    config: { budgets },
  }),
  group: (budgets, atLeastSize) => ({
    pools: [object('simulation', 'Group', 'default', { spec: {} })],
    build: (name, options) => node(name, { ...options, labels: { [GROUP]: options.pool } }),
    config: {
      budgets,
      groups: [
        {
          name: 'default',
          selector: { matchLabels: { [GROUP]: 'default' } },
          giveBackAfter: atLeastSize ? '20s' : '5m',
        },
      ],
    },
    settings: atLeastSize && { unneededMs: Infinity },
  }),
};

function nodesOf(dice) {
  const [drift, usualType] = [dice.pick(0, 0, 0.3, 1), dice.pick(...Object.keys(TYPES))];
  return dice.times(3, 6, (index) => {
    const type = dice.chance(0.7) ? usualType : dice.pick(...Object.keys(TYPES));
    const { cpu } = TYPES[type];
    const options = {
      cpu,
      memory: 4 * cpu,
      type: dice.chance(0.03) ? 'unlisted' : type,
      zone: dice.pick(...ZONES),
      pool: dice.chance(0.08) ? 'theirs' : 'default',
      drifted: dice.chance(drift),
      annotations: dice.maybe(0.03, () => OPT_OUT),
      ...dice.maybe(0.08, () => expiringIn(dice.pick(45, 3000, 3000))),
    };
    return { name: `n${index}`, options, free: cpu - 0.1 };
  });
}

function workloadOf(name, nodes, dice) {
  const [cpu, kind] = [dice.pick(0.25, 0.5, 0.9, 0.9, 1.5, 1.8), dice.pick('ReplicaSet', 'ReplicaSet', 'StatefulSet')];
  const rule = dice.pick('none', 'none', 'none', 'none', 'zone', 'apart', 'spread', 'volume', 'foreign');
  const { zone } = dice.pick(...nodes).options;
  const labelSelector = { matchLabels: { app: name } };
  const specs = {
    zone: { nodeSelector: { [ZONE]: zone } },
    apart: {
      affinity: {
        podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, labelSelector }] },
      },
    },
    spread: {
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', labelSelector }],
    },
    foreign: dice.maybe(0.2, () => ({ schedulerName: 'another' })),
  };
  const homes = [];
  for (let left = rule === 'volume' ? 1 : dice.pick(1, 2, 2, 3, 4, 8); left > 0; left--) {
    const open = nodes.filter(
      ({ name: host, free, options }) =>
        free >= cpu &&
        (!['zone', 'volume'].includes(rule) || options.zone === zone) &&
        (rule !== 'apart' || !homes.includes(host)),
    );
    if (open.length === 0) break;
    const home = dice.pick(...open);
    home.free -= cpu;
    homes.push(home.name);
  }
  const claims = rule === 'volume' ? [name] : undefined;
  return [
    claims && volume(name, { zone, accessMode: 'ReadWriteMany' }),
    workload(name, homes, { kind, cpu: `${1000 * cpu}m`, spec: specs[rule], claims }),
    dice.maybe(0.3, () => pdb(name, { allowed: dice.pick(0, 1, 1, 1, 1, 2), pods: homes.length })),
  ];
}

export function scenarioOf(dice) {
  const nodes = nodesOf(dice);
  const anyNode = () => dice.pick(...nodes).name;
  const kind = KINDS_OF_POOL[dice.pick('nodePool', 'nodePool', 'nodePool', 'provisioner', 'provisioner', 'group')];
  const { pools, build, config, settings } = kind(
    [{ nodes: dice.pick('1', '1', '2', '34%', '100%') }],
    dice.chance(0.2),
  );
  return {
    dice,
    config,
    catalog: dice.chance(0.3) ? [...CATALOG, BARGAIN] : CATALOG,
    dryRun: dice.chance(0.02),
    objects: [
      pools,
      nodes.map(({ name, options }) => build(name, options)),
      dice.times(1, 4, (index) => workloadOf(`w${index}`, nodes, dice)),
      dice.maybe(0.2, () =>
        workload('agent', [], { kind: 'DaemonSet', cpu: '50m', spec: { tolerations: [{ operator: 'Exists' }] } }),
      ),
      dice.maybe(0.05, () => pod('bare', { node: anyNode(), cpu: '10m' })),
      dice.maybe(0.05, () => workload('precious', [anyNode()], { cpu: '10m', annotations: OPT_OUT })),
    ],
    settings: {
      podStartMs: dice.pick(200, 1000, 6000),
      podStopMs: dice.pick(50, 500, 4000, 15_000),
      bootMs: dice.pick(1000, 4000, 15_000),
      shutdownMs: dice.pick(0, 1000, 8000),
      mostBindMs: dice.pick(20, 400),
      whimsy: dice.pick(0, 0, 0.3),
      ...settings,
    },
  };
}
