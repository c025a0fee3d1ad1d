import type { ClusterState } from '../../protocol/cluster/state.ts';

const WINDOW_MS = 15 * 60_000;
const SAMPLE_EVERY_MS = 5000;

/** How far the load has moved of late. An end state that is cut to fit a load on the move is wrong by the time it is reached. */
export class LoadHistory {
  #samples: { at: number; load: number[] }[] = [];

  /** The fall from its highest to its lowest, as a share, for whichever of CPU and memory moved more. */
  swing(state: ClusterState, now: number): number {
    if (now - (this.#samples.at(-1)?.at ?? -Infinity) >= SAMPLE_EVERY_MS) {
      this.#samples = [...this.#samples.filter(({ at }) => now - at < WINDOW_MS), { at: now, load: loadOf(state) }];
    }
    const swings = this.#samples[0]!.load.map((_, resource) => {
      const amounts = this.#samples.map(({ load }) => load[resource]!);
      return 1 - Math.min(...amounts) / Math.max(...amounts) || 0;
    });
    return Math.max(...swings);
  }
}

/** By replica counts where there are any, so that ebb's own evictions do not show. */
function loadOf({ pods, tables }: ClusterState): number[] {
  let [cpu, memory] = [0, 0];
  const counted = new Set<string>();
  for (const { uid, replicas, template } of tables.workloads.values()) {
    if (replicas === undefined) continue;
    counted.add(uid);
    cpu += replicas * template.scoredCpu;
    memory += replicas * template.scoredMemory;
  }
  for (const { shape, terminating } of pods.values()) {
    if (terminating || shape.role !== 'workload' || counted.has(shape.owner?.uid ?? '')) continue;
    cpu += shape.scoredCpu;
    memory += shape.scoredMemory;
  }
  return [cpu, memory];
}
