// The clusters that speed is measured on: the usual ones, and those that each defeat one of ebb's short cuts.
import { HOSTNAME, NODE_POOL } from '../../protocol/names.ts';
import { generate, RECIPES, type Recipes } from '../bench/workloads/index.ts';
import { lifelike } from '../bench/workloads/lifelike.ts';
import { CPU_MACHINES, machine, midSized } from '../bench/workloads/machines.ts';
import { services } from '../bench/workloads/services.ts';

const [POOLS, TYPES] = [50, 1000];

const scaleIn = (wish) => (nodes, random) => ({
  machines: CPU_MACHINES,
  groups: [services(nodes, random, undefined, () => wish(random))],
  shrinks: true,
});
const fewReplicas = (random) => ({ count: random.pick([2, 3, 5, 8]) });

function manyPools(nodes, random) {
  const machines = Array.from({ length: TYPES }, (_, index) => {
    const cores = random.pick([2, 4, 8, 12, 16, 24, 32, 48, 64]);
    return machine(`type-${index}`, cores, cores * random.pick([2, 3, 4, 6, 8]), 0, random.between(0.9, 1.4));
  });
  const groups = Array.from({ length: POOLS }, (_, index) => {
    const name = `pool-${index}`;
    const pinned = () => (random.chance(0.5) ? { nodeSelector: { [NODE_POOL]: name } } : {});
    return { ...services(Math.ceil(nodes / POOLS), random, { name }, pinned), machines: midSized(machines) };
  });
  return { machines, groups, shrinks: true };
}

const MORE_RECIPES: Recipes = {
  packed: (nodes, random) => ({ machines: CPU_MACHINES, groups: [services(nodes, random)], full: 1 }),
  uniform(nodes, random) {
    const machines = CPU_MACHINES.filter(({ name }) => name === 'general-new-16');
    return { machines: CPU_MACHINES, groups: [{ ...services(nodes, random), machines }], full: 1 };
  },
  large: scaleIn(() => ({ milliCpu: 245, memoryMib: 640 })),
  'own-shapes': RECIPES['scale-in'],
  selectors: scaleIn(fewReplicas),
  repelled: scaleIn((random) => ({ ...fewReplicas(random), rule: 'one-per-node' })),
  'many-pools': manyPools,
  pdbs: scaleIn((random) => ({ ...fewReplicas(random), maxUnavailable: 1 })),
  volumes: scaleIn(() => ({ stateful: true })),
};

/** Changes every app's pods and their template alike. */
const withRules = (rules) => (object) => {
  if (object.metadata.namespace !== 'apps') return object;
  const ruled = ({ metadata, spec }) => ({ ...spec, ...rules(metadata.labels.app) });
  if (object.kind === 'Pod') return { ...object, spec: ruled(object) };
  const { template } = object.spec;
  return template ? { ...object, spec: { ...object.spec, template: { ...template, spec: ruled(template) } } } : object;
};

const EDITS = {
  large: lifelike,
  'own-shapes'(object) {
    if (object.kind !== 'Pod' || object.metadata.namespace !== 'apps') return object;
    const { metadata } = object;
    return { ...object, metadata: { ...metadata, labels: { ...metadata.labels, shard: metadata.name } } };
  },
  selectors: withRules((app) => {
    const avoid = { matchExpressions: [{ key: NODE_POOL, operator: 'NotIn', values: [`not-${app}`] }] };
    const labelSelector = { matchExpressions: [{ key: 'app', operator: 'In', values: [app, `${app}-canary`] }] };
    const apart = { weight: 50, podAffinityTerm: { topologyKey: HOSTNAME, labelSelector } };
    return {
      affinity: {
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [avoid] } },
        podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [apart] },
      },
    };
  }),
  repelled: withRules((app) => ({
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: HOSTNAME,
        whenUnsatisfiable: 'DoNotSchedule',
        labelSelector: { matchLabels: { app } },
      },
    ],
  })),
};

export const HARD = ['own-shapes', 'selectors', 'repelled', 'many-pools', 'pdbs', 'volumes'];

export function input(name: string, nodes: number, seed: number) {
  const { objects, catalog } = generate(name, { nodes, seed, seconds: 0 }, { ...RECIPES, ...MORE_RECIPES });
  return { catalog, objects: objects.map(EDITS[name] ?? ((object) => object)) };
}
