import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { chooseBatch } from '../../actors/executor/batch.ts';
import { PATIENCE } from '../../actors/executor/limits.ts';
import { Proposals } from '../../actors/executor/proposals.ts';
import { COMMAND } from '../../protocol/names.ts';
import { instanceType, machine, NOW, pool, stateOf } from '../support/objects.ts';
import { command, launch, proposal, recorded, SEEDED, viewOf } from './support.ts';

const names = (count) => Array.from({ length: count }, (_, index) => `n${index}`);
const nodesOf = (queue) => queue.flatMap((proposed) => proposed.command.remove.map(({ name }) => name));
const replacing = (name, count = 1) =>
  command([name], { launch: names(count).map((suffix) => launch(`${name}-${suffix}`)) });
const budget = (nodes, options = {}) => pool('default', { budgets: [{ nodes }], ...options });

function batchOf(objects, commands, { knowsLaunches = () => true } = {}) {
  const from = proposal('consolidation', commands);
  const queue = commands.map((one) => ({ command: one, original: one, proposal: from }));
  const view = viewOf(stateOf(objects, [instanceType('medium')]));
  const { chosen, held } = chooseBatch(view, { queue, startable: [], knowsLaunches });
  return { nodes: nodesOf(chosen), chosen, held };
}

test('commands with no launch fill the free places exactly', () => {
  const node = fc.constantFrom('free', 'free', 'free', 'draining', 'broken');
  const fills = fc.property(fc.array(node, { minLength: 1, maxLength: 40 }), fc.nat(100), (kinds, percent) => {
    const options = { free: {}, draining: recorded({ phase: 'draining' }), broken: { ready: false } };
    const machines = kinds.map((kind, index) => machine(`n${index}`, options[kind]));
    const free = names(kinds.length).filter((_, index) => kinds[index] === 'free');
    fc.pre(free.length > 0);
    const places = Math.ceil((kinds.length * percent) / 100) - (kinds.length - free.length);
    assert.deepEqual(
      batchOf([budget(`${percent}%`), machines], [command(free)]).nodes,
      free.slice(0, Math.max(0, places)),
    );
  });
  fc.assert(fills, SEEDED);
});

test('launches run ahead by at most twice the budget, but one command can always go', () => {
  const capped = fc.property(fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1 }), fc.nat(6), (sizes, places) => {
    const commands = sizes.map((size, index) => replacing(`n${index}`, size));
    const { chosen } = batchOf([budget(`${places}`), names(sizes.length).map((name) => machine(name))], commands);
    const launched = chosen.flatMap((proposed) => proposed.command.launch).length;
    assert.ok(launched <= 2 * places || chosen.length === 1);
    assert.equal(chosen.length > 0, places > 0);
    assert.deepEqual(nodesOf(chosen), names(chosen.length), 'no command overtakes a larger one');
  });
  fc.assert(capped, SEEDED);
});

test("H3 launches ahead take at most half of what the pool's limits leave", () => {
  const limited = (limits) => [budget('100%', { spec: { limits } }), names(6).map((name) => machine(name))];
  const commands = names(6).map((name) => replacing(name));
  assert.equal(batchOf(limited({ cpu: '41' }), commands).nodes.length, 2);
  assert.equal(batchOf(limited({ nodes: '12' }), commands).nodes.length, 3);
});

const inFlight = (status) => {
  const [claim] = machine('new', { labels: { [COMMAND]: 'id' } });
  return [
    budget('100%'),
    machine('old', recorded({ launch: [launch('new')] })),
    { ...claim, status },
    machine('a'),
    machine('b'),
  ];
};

test('H1 no batch starts while an earlier one has not launched, but a deletion may overtake it', () => {
  const commands = [replacing('a'), command(['b'])];
  assert.deepEqual(batchOf(inFlight({}), commands).nodes, ['b']);
  assert.deepEqual(batchOf(inFlight({ providerID: 'kwok://new' }), commands).nodes, ['a', 'b']);
  assert.deepEqual(batchOf(inFlight({ providerID: 'kwok://new' }), commands, { knowsLaunches: () => false }).nodes, [
    'b',
  ]);
});

test('E7 H4 a node that is gone, in flight, a namesake or an awaited replacement is skipped', () => {
  const objects = [
    [
      budget('100%'),
      machine('old', recorded({ launch: [launch('new')] })),
      machine('new', { labels: { [COMMAND]: 'id' } }),
    ],
    [machine('namesake', { metadata: { uid: 'another' } }), machine('next')],
    machine('deleting', { metadata: { deletionTimestamp: '2026-01-07T00:00:00Z' } }),
  ];
  const commands = ['gone', 'old', 'new', 'namesake', 'deleting', 'next', 'next'].map((name) => command([name]));
  assert.deepEqual(batchOf(objects, commands).nodes, ['next']);
});

test('a node that is not Ready is named as the holder, and nothing is launched for a place that it keeps', () => {
  const { nodes, held } = batchOf([budget('1'), machine('broken', { ready: false }), machine('a')], [replacing('a')]);
  assert.deepEqual([nodes, held.get('a').message], [[], 'the budget of pool default is held by broken (not Ready)']);
});

function queueAfter(ms, ...received) {
  const proposals = new Proposals();
  for (const one of received) proposals.receive(one, NOW);
  return proposals.queue({ epoch: 'epoch', revision: 5 }, true, NOW + ms);
}
const sources = (queue) => queue.map((proposed) => `${proposed.proposal.from} ${nodesOf([proposed]).join()}`);
const drifted = (name) => ({ ...replacing(name), reason: 'drifted' });
const drift = proposal('drift', [drifted('a'), drifted('b')], { revision: 2 });

test('the end state is followed for the nodes that it covers, and precedence holds for the rest', () => {
  const plan = proposal('consolidation', [drifted('a'), command(['c'])], { revision: 2 });
  const emptiness = proposal('emptiness', [command(['e'], { reason: 'empty' })]);
  assert.deepEqual(sources(queueAfter(0, plan, emptiness, drift)), [
    'consolidation a',
    'drift b',
    'emptiness e',
    'consolidation c',
  ]);
});

test('consolidation gets a chance to cover a node, but neither its silence nor its mistakes starve drift', () => {
  assert.deepEqual(queueAfter(0, drift), []);
  assert.deepEqual(queueAfter(0, drift, proposal('consolidation', [])), []);
  assert.deepEqual(sources(queueAfter(PATIENCE.plannerMs, drift)), ['drift a', 'drift b']);

  const [proposals, position] = [new Proposals(), { epoch: 'epoch', revision: 2 }];
  const refusePlan = (now) => {
    proposals.receive(drift, now);
    proposals.receive(proposal('consolidation', [drifted('a')], { revision: 2, marks: ['b'] }), now);
    proposals.refuse(proposals.queue(position, true, now)[0], now);
    return sources(proposals.queue(position, true, now));
  };
  assert.deepEqual([refusePlan(NOW), refusePlan(NOW + PATIENCE.plannerMs)], [[], ['drift a']]);
});

test('a proposal is not used ahead of the snapshot, or once it has lapsed', () => {
  assert.deepEqual(queueAfter(0, proposal('consolidation', [command(['a'])], { revision: 6 })), []);
  assert.deepEqual(queueAfter(PATIENCE.proposalMs, drift), []);
});

test.run();
