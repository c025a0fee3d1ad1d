import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { INSPECTION, PATIENCE } from '../../actors/executor/limits.ts';
import { step } from '../../actors/executor/removal.ts';
import { readiness } from '../../actors/executor/replacements.ts';
import { isMoving } from '../../actors/executor/watchdog.ts';
import { machine, NOW, pod, pool, stateOf, workload } from '../support/objects.ts';
import { launch, MINUTE, record, SEEDED, viewOf } from './support.ts';

const ago = fc.oneof(fc.nat(30_000), fc.nat(120 * MINUTE)).map((ms) => NOW - ms);
const rarely = (arbitrary, otherwise) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(otherwise), weight: 5 });
const observed = fc.record({
  record: fc.record({ phase: fc.constantFrom('waiting', 'draining', 'deleting'), since: ago }),
  leaving: rarely(fc.constant(true), false),
  writing: rarely(fc.constant(true), false),
  veto: rarely(fc.constant('vetoed'), undefined),
  replacements: rarely(fc.constantFrom('booting', { failed: 'gone' }), 'ready'),
  taint: rarely(fc.constantFrom('absent', 'written'), 'shown'),
  pods: fc.nat(2),
  inspectedAt: fc.option(ago, { nil: undefined }),
  stuck: rarely(fc.record({ forMs: fc.nat(20_000), message: fc.constant('no room') }), undefined),
  evictedAt: ago,
  activeAt: ago,
});

test('no step goes forward without its safeguards', () => {
  const reached = new Set();
  const safeguards = fc.property(observed, (node) => {
    const { next } = step(node, NOW);
    reached.add(next);
    if (node.leaving || node.writing) return assert.equal(next, 'wait');
    if (node.veto) return assert.equal(next, 'giveBack');
    if (next === 'start') assert.deepEqual([node.record.phase, node.replacements], ['waiting', 'ready']);
    if (next === 'finish') assert.deepEqual([node.record.phase, node.taint, node.pods], ['draining', 'shown', 0]);
    if (next === 'delete') assert.ok(node.record.phase === 'deleting' && node.taint !== 'absent');
    if (next !== 'drain') return;
    assert.deepEqual([node.record.phase, node.taint, node.replacements], ['draining', 'shown', 'ready']);
    assert.ok(NOW - node.inspectedAt < INSPECTION.validMs);
  });
  fc.assert(safeguards, { ...SEEDED, numRuns: 3000 });
  assert.equal(reached.size, 7);
});

test('no node waits for ever', () => {
  const ends = fc.property(observed, (node) => {
    const { next } = step({ ...node, leaving: false, writing: false }, NOW + PATIENCE.slowMs);
    assert.ok(['giveBack', 'finish', 'delete'].includes(next), next);
  });
  fc.assert(ends, SEEDED);
});

const draining = {
  record: { phase: 'draining', since: NOW - 25 * MINUTE },
  replacements: 'ready',
  taint: 'shown',
  pods: 1,
  inspectedAt: NOW,
  evictedAt: NOW - 10 * MINUTE,
  activeAt: NOW,
};

test('a pod that takes ten minutes to stop keeps its own drain alive, and that of the next in turn', () => {
  const [db, first, second] = workload('db', ['a', 'b'], { kind: 'StatefulSet' });
  const moving = (firstPod, node) => {
    const view = viewOf(stateOf([db, firstPod, second]));
    return isMoving(view.pods.on(node), view, new Map());
  };
  const stopping = pod('db-0', { node: 'a', owner: db, terminating: true });
  const brokenForAWeek = pod('db-0', { node: 'a', owner: db, ready: false });
  assert.deepEqual([moving(stopping, 'a'), moving(stopping, 'b')], [true, true]);
  assert.deepEqual([moving(first, 'b'), moving(brokenForAWeek, 'b')], [false, false]);
  assert.equal(step(draining, NOW).next, 'drain');
  assert.equal(step({ ...draining, activeAt: NOW - PATIENCE.stalledMs }, NOW).next, 'giveBack');
});

test('a node is given back only once it has stayed stuck', () => {
  const stuckFor = (forMs) => step({ ...draining, stuck: { forMs, message: 'no room' } }, NOW);
  assert.deepEqual(
    [stuckFor(1000), stuckFor(PATIENCE.stuckMs)],
    [{ next: 'drain' }, { next: 'giveBack', why: 'no room' }],
  );
});

test('H1 a replacement with no provider ID fails quickly, and only a launch of this term blames its offering', () => {
  const [claim] = machine('new');
  const waiting = record({ launch: [launch('new')] });
  const after = (ms, objects, termBeganAt = NOW) =>
    readiness(waiting, viewOf(stateOf([pool(), objects]), { now: NOW + ms }), termBeganAt);
  const offering = ['soldOut', 'medium@zone-a/on-demand'];
  assert.equal(after(1000, { ...claim, status: {} }), 'booting');
  assert.deepEqual(after(PATIENCE.launchMs, { ...claim, status: {} }).blame, offering);
  assert.equal(after(PATIENCE.launchMs, claim), 'booting');
  assert.deepEqual(after(PATIENCE.initializeMs, claim).blame, ['failedPools', 'default']);
  assert.equal(after(0, machine('new')), 'ready');
  assert.deepEqual(after(0, []).blame, offering);
  assert.deepEqual(after(0, [], NOW + 1), { failed: 'replacement new is gone', blame: undefined });
});

test.run();
