import assert from 'node:assert/strict';
import { stripVTControlCharacters } from 'node:util';
import { test } from 'uvu';
import { renderPlan } from '../../actors/cli/report/plan-text.ts';
import { planReport } from '../../actors/cli/report/plan.ts';
import { ClusterState } from '../../protocol/cluster/state.ts';
import { KeptCode } from '../../protocol/command.ts';

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const command = (index) => ({
  reason: 'underutilized',
  remove: [{ name: `old-${index}`, uid: '' }],
  launch: [
    {
      name: `new-${index}`,
      pool: 'default',
      instanceType: `type-${index % 90}`,
      zone: 'a',
      capacityType: 'spot',
      price: 1,
    },
  ],
  moves: many(20, (pod) => ({ pod: `shop/web-${index}-${pod}`, to: `new-${index}` })),
  unplaced: [{ pod: `shop/big-${index}`, message: 'fits nowhere' }],
});
const kept = many(2500, (index) => {
  const code = KeptCode.options[index % KeptCode.options.length];
  return { node: `node-${index}`, code, message: 'long '.repeat(60), price: { taint: 3e6, pdb: 2e6 }[code] ?? 1e6 };
});
const REPORT = planReport({
  state: new ClusterState(),
  counts: { nodes: 5000, pods: 150_000 },
  gaps: [],
  timing: { readMs: 0, planMs: 0 },
  answer: {
    cost: { before: 9e9, after: 5e9, lowerBound: 4e9 },
    unpriced: 0,
    estimated: false,
    waves: [many(2500, command)],
    kept,
  },
});
const drawn = (screen) => renderPlan(REPORT, screen, { detail: false, agedDump: false });

test('a plan of 5,000 nodes fits one screen, with the dearest blockers first', () => {
  const text = drawn({ colour: false, columns: 100 });
  const lines = text.trimEnd().split('\n');
  assert.ok(lines.length <= 32 && lines.every((line) => line.length <= 100), text);
  assert.match(text, /nodes +taints\n[^]*nodes +PodDisruptionBudget\n/);
  assert.match(text, /2,500 pods of expired nodes will have nowhere to go/);
});

test('colour changes nothing but the colour', () => {
  const [plain, coloured] = [false, true].map((colour) => drawn({ colour, columns: 100 }));
  assert.notEqual(coloured, plain);
  assert.equal(stripVTControlCharacters(coloured).replace(/ +$/gm, ''), plain);
});

test.run();
