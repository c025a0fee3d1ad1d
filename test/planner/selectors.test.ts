import assert from 'node:assert/strict';
import { test } from 'uvu';
import { selectConsolidation } from '../../actors/selectors/consolidation.ts';
import { selectDue } from '../../actors/selectors/due.ts';
import { LoadHistory } from '../../actors/selectors/load-history.ts';
import { HOSTNAME } from '../../protocol/names.ts';
import { waysOnward } from '../../workers/planner/search.ts';
import { instanceType, machine, NOW, pdb, pool, stateOf, workload } from '../support/objects.ts';
import { asking } from '../support/workers.ts';
import { CATALOG, MARKED } from './support.ts';

const look = (objects, catalog = CATALOG) => asking(stateOf(objects, catalog), { mode: 'live' }).look;
const namesIn = ({ commands }) => commands.map(({ remove }) => remove.map(({ name }) => name));
const EXPIRED = { expireAfter: '1h' };

test('E1 a node with no lifetime, or within it, is no candidate', async () => {
  const opinion = await selectDue('expired')(look([pool(), machine('a'), machine('b', { expireAfter: '720h' })]));
  assert.deepEqual([opinion.eligible, opinion.commands], [0, []]);
});

test('E2 an expired node that is vetoed is left out, and the proposal says why', async () => {
  const { commands, kept } = await selectDue('expired')(
    look([pool(), machine('a', EXPIRED), workload('web', ['a']), pdb('web')]),
  );
  assert.deepEqual([commands, kept.map(({ node, code }) => [node, code])], [[], [['a', 'pdb']]]);
});

test('E4 empty expired nodes go in one command, and the others each with their replacements', async () => {
  const opinion = await selectDue('expired')(
    look([pool(), ['a', 'b', 'c'].map((name) => machine(name, EXPIRED)), workload('web', ['a'])]),
  );
  assert.deepEqual(
    [namesIn(opinion), opinion.commands[1].launch.length, opinion.eligible],
    [[['b', 'c'], ['a']], 1, 3],
  );
});

test('consolidation keeps to the end state that the marks describe', async () => {
  for (const marked of ['a', 'b']) {
    const nodes = ['a', 'b'].map((name) => machine(name, name === marked ? MARKED : {}));
    const opinion = await selectConsolidation()(
      look([pool(), nodes, workload('web', ['a', 'b'], { cpu: 1.5 })], [instanceType('medium')]),
    );
    assert.deepEqual([namesIn(opinion), opinion.marks], [[[marked]], [marked]]);
  }
});

test('consolidation lifts a mark that the cluster has made wrong', async () => {
  const opinion = await selectConsolidation()(
    look(
      [pool(), machine('a', MARKED), machine('b'), workload('web', ['a', 'b'], { cpu: 3 })],
      [instanceType('medium')],
    ),
  );
  assert.deepEqual([opinion.commands, opinion.marks], [[], []]);
});

test('only the nodes that a small budget reaches soon are marked', async () => {
  const nodes = Array.from({ length: 50 }, (_, n) => machine(`n${n}`, { drifted: true }));
  const { marks, commands } = await selectConsolidation()(
    look([pool('default', { budgets: [{ nodes: '1' }] }), nodes]),
  );
  assert.deepEqual([marks.length, commands.length], [30, 3]);
});

test('a small saving waits until the load has held still', async () => {
  const catalog = [instanceType('medium'), instanceType('other', { price: 0.17 })];
  const select = selectConsolidation();
  const launchesAt = async (minutes, replicas) => {
    const objects = [pool(), machine('a'), workload('web', Array(replicas).fill('a'), { cpu: 1 })];
    const { look: given } = asking(stateOf(objects, replicas === 4 ? catalog.slice(0, 1) : catalog), {
      mode: 'live',
      now: NOW + minutes * 60_000,
    });
    return (await select(given)).commands.length;
  };
  assert.deepEqual([await launchesAt(0, 4), await launchesAt(1, 3), await launchesAt(17, 3)], [0, 0, 1]);
});

test('while the load swings, only a node that is mostly empty is deleted', async () => {
  const select = selectConsolidation();
  const removedAt = async (minutes, web) => {
    const objects = [pool(), ['a', 'b', 'c'].map((name) => machine(name)), workload('web', web, { cpu: 0.5 })];
    const state = stateOf(objects, [instanceType('medium')]);
    return (await select(asking(state, { mode: 'live', now: NOW + minutes * 60_000 }).look)).marks.length;
  };
  const on = (...counts) => ['a', 'b', 'c'].flatMap((name, n) => Array(counts[n]).fill(name));
  const [fallen, emptied] = [on(5, 5, 5), on(6, 6, 2)];
  assert.deepEqual(
    [
      await removedAt(0, on(8, 8, 8)),
      await removedAt(1, fallen),
      await removedAt(2, emptied),
      await removedAt(9, fallen),
    ],
    [0, 0, 1, 1],
  );
});

test('a cluster that is seldom looked at keeps its history of load', () => {
  const [history, later] = [new LoadHistory(), NOW + 20 * 60_000];
  const running = (replicas) => stateOf([machine('a'), workload('web', Array(replicas).fill('a'), { cpu: 1 })]);
  history.swing(running(2), NOW);
  assert.deepEqual([history.swing(running(4), later), history.isProven(later)], [0.5, true]);
});

test('a strategy whose launch is never paid for gives way to one that launches nothing', async () => {
  const apart = (app) => ({
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app } } },
      ],
    },
  });
  const objects = [
    pool(),
    ['a', 'b'].map((name) => machine(name)),
    workload('one', ['a'], { cpu: 3.5, spec: { affinity: apart('two') } }),
    workload('two', ['b'], { cpu: 3.5 }),
  ];
  const { task } = asking(stateOf(objects, [instanceType('medium'), instanceType('large', { cpu: 8, price: 0.25 })]));
  const strategies = waysOnward(['a', 'b']).slice(0, 1);
  const [[{ sound }], { commands }] = [
    await task('tryStrategies', { strategies }),
    await task('propose', { strategies }),
  ];
  assert.deepEqual([sound, commands], [false, []]);
});

test.run();
