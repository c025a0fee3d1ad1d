import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';

const [CHECK_MS, MOST_CHECKS, BUSY] = [50, 20, 0.7];

let last: Promise<void> = Promise.resolve();

/**
 * Resolves for one caller after another, each time the process has had a moment to spare. A hundred clusters listed at
 * once would hold a hundred pages in memory. One that only waits for its network keeps nobody else waiting.
 */
export function inTurn(): Promise<void> {
  const turn = last;
  last = turn.then(async () => {
    for (let check = 0; check < MOST_CHECKS; check++) {
      const before = performance.eventLoopUtilization();
      await sleep(CHECK_MS);
      if (performance.eventLoopUtilization(before).utilization < BUSY) return;
    }
  });
  return turn;
}
