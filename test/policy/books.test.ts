// What the executor writes down before it evicts.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { book } from '../../actors/executor/controls/books.ts';
import { KEPT } from '../../actors/executor/controls/history.ts';
import { Recollection } from '../../actors/executor/memory.ts';
import { ONLY } from '../../protocol/cluster/state.ts';
import { machinesOf } from '../../workers/rules/machines.ts';
import { machine, NOW, pool, stateOf, workload } from '../support/objects.ts';
import { policyFor } from './support.ts';

/** Books the drain of every node, lets the ConfigMap take that, and looks again. */
function booking(objects, file) {
  const [state, memory] = [stateOf(objects), new Recollection()];
  state.apply({ table: 'policy', key: ONLY, fact: policyFor(file) });
  const moves = machinesOf(state).map((one) => ({
    machine: one,
    occasion: 'underutilized',
    pods: [...state.pods.values()].filter(({ node }) => node === one.name),
    chargeKey: one.name,
  }));
  const pass = () =>
    book({ memory }, { state, controls: { scene: { state, history: state.history, now: NOW } } }, moves);
  const before = pass();
  if (memory.unsaved) state.apply({ table: 'memory', key: ONLY, fact: memory.unsaved });
  memory.unsaved = undefined;
  return { before, after: pass(), writesAgain: memory.unsaved !== undefined, moved: Object.keys(state.history.moved) };
}

test('drains of more workloads than are remembered still begin, and leave the ConfigMap alone', () => {
  const workloads = Array.from({ length: KEPT.moved.most + 10 }, (_, n) => workload(`w${n}`, [n % 2 ? 'a' : 'b']));
  const { before, after, writesAgain, moved } = booking([pool(), machine('a'), machine('b'), workloads], {
    cooldown: '1h',
  });
  assert.deepEqual([before.length, after.length, writesAgain, moved.length], [0, 2, false, KEPT.moved.most]);
});

test('a move is remembered for the cooldown of the pool that the pod may land in', () => {
  const objects = [pool(), machine('a'), workload('web', ['a'])];
  assert.equal(booking(objects, { overrides: [{ pools: ['gpu'], cooldown: '1h' }] }).moved.length, 1);
  assert.equal(booking(objects, { cooldown: '0s', holdStill: { pendingPods: 'none' } }).moved.length, 0);
});

test.run();
