// What today's nodes tell about those that would be launched.
import type { NodeFact, PoolFact } from '../../protocol/cluster/facts.ts';
import type { Labels, Resources } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { INSTANCE_TYPE, ZONE } from '../../protocol/names.ts';
import { append } from '../rules/label-index.ts';
import type { Machine } from '../rules/machines.ts';

const ZONAL_KEY = /\/(zone|zone-id|region)$/;
const TYPE_KEY = /\/(instance-(?!price)[^/]+|arch|os)$/;

function sharedLabels(nodes: readonly NodeFact[], keys: RegExp): Labels {
  const entries = Object.entries(nodes[0]?.labels ?? {});
  return Object.fromEntries(
    entries.filter(([key, value]) => keys.test(key) && nodes.every(({ labels }) => labels[key] === value)),
  );
}

/** The least of each amount, among those that have it. */
function least(all: readonly (Resources | undefined)[]): Resources {
  const result: Resources = {};
  for (const amounts of all)
    for (const name in amounts) result[name] = Math.min(result[name] ?? Infinity, amounts[name]!);
  return result;
}

export type TypeLesson = { labels: Labels; allocatable: Resources; capacity: Resources; attachLimits: Resources };

export class Lessons {
  readonly #state: ClusterState;
  readonly #nodes = new Map<string, NodeFact[]>();
  readonly #zones = new Map<string | undefined, Set<string>>();
  readonly #types = new Map<string, Set<string>>();
  readonly #zoneLabels = new Map<string, Labels>();
  readonly #leastAttachLimits: Resources;

  constructor(state: ClusterState, machines: readonly Machine[]) {
    this.#state = state;
    this.#leastAttachLimits = least([...state.tables.attachLimits.values()]);
    const note = <Key>(sets: Map<Key, Set<string>>, key: Key, value: string) =>
      sets.set(key, (sets.get(key) ?? new Set()).add(value));
    for (const { node, pool, initialized } of machines) {
      if (!node || !pool || !initialized) continue;
      const [zone, type] = [node.labels[ZONE], node.labels[INSTANCE_TYPE]];
      if (zone !== undefined) {
        append(this.#nodes, `zone ${zone}`, node);
        note(this.#zones, pool.name, zone);
        note(this.#zones, undefined, zone);
      }
      if (type !== undefined) {
        append(this.#nodes, `type ${type}`, node);
        append(this.#nodes, `type ${type} in ${pool.name}`, node);
        note(this.#types, pool.name, type);
      }
    }
  }

  /** Where the pool is known to be able to launch: the zones that it names, else those of its nodes. */
  zonesOf({ name, requirements }: PoolFact): (string | null)[] {
    const named = requirements.find(({ key, operator }) => key === ZONE && operator === 'In')?.values;
    return [...(named ?? this.#zones.get(name) ?? this.#zones.get(undefined) ?? [null])];
  }

  typesIn(pool: PoolFact): string[] {
    return [...(this.#types.get(pool.name) ?? [])];
  }

  /** Such as a storage driver's own name for the zone. */
  labelsIn(zone: string): Labels {
    let labels = this.#zoneLabels.get(zone);
    if (!labels)
      this.#zoneLabels.set(
        zone,
        (labels = { ...sharedLabels(this.#nodes.get(`zone ${zone}`) ?? [], ZONAL_KEY), [ZONE]: zone }),
      );
    return labels;
  }

  /** Kubelet settings differ between pools, so the pool's own nodes are asked first. */
  about(type: string, pool: PoolFact): TypeLesson {
    const nodes = this.#nodes.get(`type ${type} in ${pool.name}`) ?? this.#nodes.get(`type ${type}`) ?? [];
    return {
      labels: sharedLabels(nodes, TYPE_KEY),
      allocatable: least(nodes.map(({ allocatable }) => allocatable)),
      capacity: least(nodes.map(({ capacity }) => capacity)),
      attachLimits: {
        ...this.#leastAttachLimits,
        ...least(nodes.map(({ name }) => this.#state.tables.attachLimits.get(name))),
      },
    };
  }
}
