import { condition, conditionOf, holds, keyOf, withConditions, type Node, type Pod } from './objects.ts';
import { settingFor, type Simulation } from './simulation.ts';

const RUNNING = ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'];

/** Stands in for every node's kubelet: reports new nodes Ready, and starts and stops the pods of Ready nodes. */
export function simulateKubelets(simulation: Simulation): void {
  const { api, nodes, pods, podsOn } = simulation.world;

  async function runPod(pod: Pod): Promise<number | void> {
    if (!holds(nodes.get(pod.spec.nodeName ?? ''), 'Ready')) return;
    const { podStartMs, podStopMs } = simulation.settings;
    if (pod.metadata.deletionTimestamp) {
      return simulation.remainingMs(pod, 'stop', settingFor(podStopMs, pod)) || api.reap(pod);
    }
    if (pod.status?.phase !== 'Pending') return;
    const remainingMs = simulation.remainingMs(pod, 'start', settingFor(podStartMs, pod));
    if (remainingMs > 0) return remainingMs;
    const conditions = withConditions(pod, ...RUNNING.map((type) => condition(type)));
    await api.update(pod, { status: { phase: 'Running', startTime: new Date().toISOString(), conditions } });
  }

  async function reportReady(node: Node): Promise<void> {
    if (conditionOf(node, 'Ready')) return;
    const { allocatable, capacity } = node.status ?? {};
    const conditions = [condition('Ready')];
    await api.update(node, { status: { phase: 'Running', capacity: { ...capacity, ...allocatable }, conditions } });
  }

  const podReconciler = simulation.control(pods, runPod);
  simulation.control(nodes, reportReady);
  nodes.listen(({ object, previous }) => {
    if (holds(previous, 'Ready')) return;
    for (const pod of podsOn(object.metadata.name)) podReconciler.touch(keyOf(pod));
  });
}
