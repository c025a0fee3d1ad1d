// The report of a plan for 5,000 nodes, made without planning: half are replaced, and half kept for every cause.
import { planReport } from '../../actors/cli/report/plan.ts';
import { ClusterState } from '../../protocol/cluster/state.ts';
import { KeptCode } from '../../protocol/command.ts';

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const command = (index) => ({
  reason: 'underutilized',
  remove: [{ name: `old-${index}`, uid: '' }],
  launch: [{ name: `new-${index}`, pool: 'default', instanceType: `type-${index % 90}`, zone: 'a', price: 1 }],
  moves: many(20, (pod) => ({ pod: `shop/web-${index}-${pod}`, to: `new-${index}` })),
  unplaced: [{ pod: `shop/big-${index}`, message: 'fits nowhere' }],
});
const kept = many(2500, (index) => {
  const code = KeptCode.options[index % KeptCode.options.length];
  return { node: `node-${index}`, code, message: 'long '.repeat(60), price: { taint: 3e6, pdb: 2e6 }[code] ?? 1e6 };
});

const state = new ClusterState();
for (const name of many(2500, (index) => [`old-${index}`, `node-${index}`]).flat()) {
  state.apply({ table: 'nodes', key: name, fact: { name, labels: {}, allocatable: { cpu: 4000 } } });
}

export const LARGE_PLAN = planReport({
  state,
  counts: { nodes: 5000, pods: 150_000 },
  gaps: [],
  timing: { readMs: 0, planMs: 0 },
  answer: {
    cost: { before: 9e9, after: 5e9, lowerBound: 4e9 },
    unpriced: 0,
    estimated: false,
    waves: [many(2500, command)],
    kept,
    windows: [],
    misplaced: { pods: [], more: 0 },
  },
});
