import type { Policy } from '../../../protocol/cluster/facts.ts';
import { CPU, MEMORY, type Demand, type Scorer } from '../model.ts';

const leastAllocated = (asked: number, all: number) => (asked > all ? 0 : Math.floor(((all - asked) * 100) / all));
const mostAllocated = (asked: number, all: number) => Math.floor((Math.min(asked, all) * 100) / all);

/** NodeResourcesFit and NodeResourcesBalancedAllocation, each of weight 1, in one pass. */
export function resourceScorer({ amounts, scoredCpu, scoredMemory }: Demand, strategy: Policy['scoring']): Scorer {
  const fit = strategy === 'MostAllocated' ? mostAllocated : leastAllocated;
  const [cpu, memory] = [amounts[CPU]!, amounts[MEMORY]!];
  const asksForSome = cpu > 0 || memory > 0;
  return (nodes, totals) => {
    for (let index = 0; index < nodes.length; index++) {
      const node = nodes[index]!;
      const allCpu = node.allocatable[CPU]! || 1;
      const allMemory = node.allocatable[MEMORY]! || 1;
      let points = (fit(node.scoredCpu + scoredCpu, allCpu) + fit(node.scoredMemory + scoredMemory, allMemory)) >> 1;
      if (asksForSome) {
        const cpuShare = Math.min(1, (allCpu - node.free[CPU]! + cpu) / allCpu);
        const memoryShare = Math.min(1, (allMemory - node.free[MEMORY]! + memory) / allMemory);
        points += Math.floor((1 - Math.abs((cpuShare - memoryShare) / 2)) * 100);
      }
      totals[index]! += points;
    }
  };
}
