import type { ClusterState } from '../../protocol/cluster/state.ts';

/** A load that has only fallen may well stay down. One that has risen is likely to do so again. */
const COUNTS_FOR_MS = { fall: 5 * 60_000, rise: 15 * 60_000 };
const SAMPLE_EVERY_MS = 5000;

/** How far the load has moved of late. An end state that is cut to fit a load on the move is wrong by the time it is reached. */
export class LoadHistory {
  #samples: { at: number; load: number[] }[] = [];

  isProven(now: number): boolean {
    return now - (this.#samples[0]?.at ?? now) >= COUNTS_FOR_MS.fall;
  }

  /** The largest rise or fall, as a share of the higher load, for whichever of CPU and memory moved more. */
  swing(state: ClusterState, now: number): number {
    if (now - (this.#samples.at(-1)?.at ?? -Infinity) >= SAMPLE_EVERY_MS) {
      // A quiet cluster is seldom looked at, so each sample stands for the load until the next.
      const first = this.#samples.findLastIndex(({ at }) => now - at >= COUNTS_FOR_MS.rise);
      this.#samples = [...this.#samples.slice(Math.max(0, first)), { at: now, load: loadOf(state) }];
    }
    const swings = this.#samples[0]!.load.map((_, resource) => {
      let [lowest, highest, swing] = [Infinity, 0, 0];
      for (const { at, load } of this.#samples) {
        const amount = load[resource]!;
        lowest = Math.min(lowest, amount);
        highest = now - at < COUNTS_FOR_MS.fall ? Math.max(highest, amount) : amount;
        swing = Math.max(swing, 1 - lowest / amount || 0, 1 - amount / highest || 0);
      }
      return swing;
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
