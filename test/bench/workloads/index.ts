import { GPU, kwokType, type Machine } from '../../../deploy/lab/catalog.ts';
import type { KubeObject } from '../../../deploy/lab/objects.ts';
import { render } from '../../../deploy/lab/scenario/render.ts';
import type { AppSpec } from '../../../deploy/lab/scenario/spec.ts';
import { INSTANCE_TYPE, NODE_POOL } from '../../../protocol/names.ts';
import { traceMachines, tracePods } from './alibaba.ts';
import { DAEMONS, fill, type Group, type Wish } from './fill.ts';
import { CPU_MACHINES, GPU_MACHINES, midSized, withSpotPrices } from './machines.ts';
import { Random } from './random.ts';
import { services } from './services.ts';

/** A ReplicaSet is scaled, this many seconds into the race. */
export type Scaling = { at: number; app: string; replicas: number };
export type Workload = {
  title: string;
  objects: KubeObject[];
  catalog: unknown[];
  scalings: Scaling[];
  lowerBound?: number;
};
export type Parameters = { nodes: number; seed: number; seconds: number };

/** `shrinks`: every app lost some of its replicas before the race. `swings`: replicas change during it. */
type Recipe = { groups: Group[]; machines: Machine[]; shrinks?: boolean; swings?: boolean; full?: number };
export type Recipes = Record<string, (nodes: number, random: Random) => Recipe>;

const FULL = 0.85;
const SWING = { periodS: 600, stepS: 30, depth: 0.4 };

const only = (machines: Machine[]) => [
  { key: INSTANCE_TYPE, operator: 'In', values: machines.map(({ name }) => name) },
];
const part = (nodes: number, share: number) => Math.max(1, Math.round(nodes * share));

export const RECIPES: Recipes = {
  'scale-in': (nodes, random) => ({ machines: CPU_MACHINES, groups: [services(nodes, random)], shrinks: true }),

  drift: (nodes, random) => ({
    machines: CPU_MACHINES,
    groups: [{ ...services(nodes, random), node: () => ({ drifted: true }) }],
  }),

  pools(nodes, random) {
    const taints = [{ key: 'team', value: 'batch', effect: 'NoSchedule' }];
    const roomy = CPU_MACHINES.filter(({ name }) => name.startsWith('memory'));
    const [others, cache] = [part(nodes, 0.25), { name: 'cache', budget: '1', requirements: only(roomy) }];
    const groups = [
      services(Math.max(1, nodes - 2 * others), random, { name: 'default', weight: 10 }),
      services(others, random, { name: 'batch', budget: '25%', taints }, () => ({
        tolerations: taints,
        nodeSelector: { [NODE_POOL]: 'batch' },
      })),
      {
        ...services(others, random, cache, () => ({ nodeSelector: { [NODE_POOL]: 'cache' } })),
        machines: midSized(roomy),
      },
    ];
    return { machines: CPU_MACHINES, groups, shrinks: true };
  },

  gpu(nodes, random) {
    const taints = [{ key: GPU, value: 'true', effect: 'NoSchedule' }];
    const count = part(nodes, 0.3);
    const wish = (): Wish => {
      const gpus = random.pick([1, 1, 1, 2, 4]);
      const replicas = Math.ceil(random.between(0, 6));
      return { gpus, milliCpu: gpus * 6000, memoryMib: gpus * 20_000, tolerations: taints, count: replicas };
    };
    const groups = [
      services(Math.max(1, nodes - count), random, { name: 'default', requirements: only(CPU_MACHINES) }),
      { pool: { name: 'gpu', taints, requirements: only(GPU_MACHINES) }, count, machines: GPU_MACHINES, wish },
    ];
    return { machines: [...CPU_MACHINES, ...GPU_MACHINES], groups, shrinks: true };
  },

  spot(nodes, random) {
    const machines = withSpotPrices(CPU_MACHINES, random);
    const capacityTypes = ['on-demand', 'spot'];
    const node = () => ({ capacityType: random.pick(capacityTypes) });
    const group = { ...services(nodes, random, { name: 'default', capacityTypes }), node };
    return { machines, groups: [{ ...group, machines: midSized(machines) }], shrinks: true };
  },

  stateful(nodes, random) {
    const wish = () =>
      random.chance(0.4) ? { stateful: true, count: random.pick([3, 3, 5, 9]), maxUnavailable: 1 } : {};
    return { machines: CPU_MACHINES, groups: [services(nodes, random, undefined, wish)], shrinks: true };
  },

  swings: (nodes, random) => ({ machines: CPU_MACHINES, groups: [services(nodes, random)], swings: true }),

  alibaba(count, random) {
    const [pods, machines] = [tracePods(), traceMachines()];
    const wish = () => ({ ...random.pick(pods), count: Math.ceil(random.between(0, 8)) });
    const distinct = [...new Map(machines.map((type) => [type.name, type])).values()];
    return { machines: distinct, groups: [{ pool: { name: 'default' }, count, machines, wish }], shrinks: true };
  },
};

export const WORKLOADS = Object.keys(RECIPES);

/** Each app follows a wave that starts at its top, with a depth and a period of its own. */
function swing({ name, replicas: { length } }: AppSpec, seconds: number, random: Random): Scaling[] {
  const [depth, periodS] = [SWING.depth * random.between(0.2, 1), SWING.periodS * random.between(0.85, 1.15)];
  const scalings: Scaling[] = [];
  for (let at = Math.ceil(random.between(0, SWING.stepS)); at < seconds; at += SWING.stepS) {
    const replicas = Math.ceil(length * (1 - depth + depth * Math.cos((2 * Math.PI * at) / periodS)));
    if (replicas !== (scalings.at(-1)?.replicas ?? length)) scalings.push({ at, app: name, replicas });
  }
  return scalings;
}

export function generate(name: string, { nodes, seed, seconds }: Parameters, recipes = RECIPES): Workload {
  const random = new Random(`${name} ${seed}`);
  const { groups, machines, shrinks, swings, full = FULL } = recipes[name]!(nodes, random);
  const filled = groups.map((group) => fill(group, full, random));
  const apps = filled.flatMap((group) => group.apps);
  if (shrinks)
    for (const { replicas } of apps) replicas.splice(Math.ceil(replicas.length * random.between(0.15, 0.75)));
  const pools = groups.map(({ pool }) => pool);
  return {
    title: `${name}, ${nodes} nodes, seed ${seed}`,
    objects: render({ pools, nodes: filled.flatMap((group) => group.nodes), apps, daemons: DAEMONS }),
    catalog: machines.map(kwokType),
    scalings: swings ? apps.flatMap((app) => swing(app, seconds, random)).sort((a, b) => a.at - b.at) : [],
  };
}
