import { DEFAULT_POLICY, ONLY } from '../../protocol/cluster/state.ts';
import { Cluster, specOf } from '../../workers/simulator/cluster.ts';
import { refusalsOf } from '../../workers/simulator/refusals.ts';
import { Scheduler } from '../../workers/simulator/scheduler.ts';
import { stateOf } from '../support/objects.ts';

/** The simulator, loaded with raw objects. Pods and nodes go by their bare names. */
export function simulate(objects, scoring = DEFAULT_POLICY.scoring) {
  const state = stateOf(objects);
  state.apply({ table: 'policy', key: ONLY, fact: { ...DEFAULT_POLICY, scoring } });
  const cluster = new Cluster(state);
  const scheduler = new Scheduler(cluster);
  const nodes = new Map([...state.tables.nodes].map(([name, fact]) => [name, cluster.addNode(specOf(fact, state))]));
  const pods = new Map();
  for (const fact of state.pods.values()) {
    const pod = cluster.addPod(fact.key, fact.shape, fact);
    if (nodes.has(fact.node)) cluster.bind(pod, nodes.get(fact.node), pod.cls.running);
    pods.set(fact.key.split('/')[1], pod);
  }

  const feasibleFor = (name) => scheduler.feasible(pods.get(name).cls, cluster.open);
  const namesOf = (some) => some.map(({ name }) => name).sort();
  return {
    cluster,
    scheduler,
    nodes,
    pods,
    feasible: (name) => namesOf(feasibleFor(name)),
    /** The feasible nodes that share the highest score. */
    favourites(name) {
      const feasible = feasibleFor(name);
      const scores = scheduler.scores(pods.get(name).cls, feasible).slice(0, feasible.length);
      return namesOf(feasible.filter((_, index) => scores[index] === Math.max(...scores)));
    },
    refusal: (name, node) => refusalsOf(scheduler, pods.get(name).cls, [nodes.get(node)])[0],
  };
}
