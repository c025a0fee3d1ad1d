import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { Evictions } from '../../actors/executor/evictions.ts';
import { willing, within } from '../../actors/executor/pacing.ts';
import { PodIndex } from '../../actors/executor/pod-index.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import { needsEviction } from '../../workers/rules/vetoes.ts';
import { machine, NOW, object, ownedBy, pdb, pod, stateOf, workload } from '../support/objects.ts';
import { SEEDED, viewOf } from './support.ts';

const onOld = (count) => Array.from({ length: count }, () => 'old');

/** Evicts all that pacing permits, and returns those pods. */
function evictAll(state, evictions, now = NOW) {
  const view = viewOf(state, { now });
  evictions.follow(view);
  const candidates = view.pods.on('old').filter((one) => needsEviction(one) && !evictions.isEvicted(one));
  const chosen = within(willing(candidates, evictions.pace(view)), candidates);
  for (const one of chosen) evictions.add(one, 'underutilized', 'new', view);
  return chosen;
}
const permitted = (...objects) => evictAll(stateOf(objects), new Evictions()).length;

test('a workload with no PDB loses a quarter at a time, and at least one', () => {
  assert.deepEqual(
    [1, 3, 7, 8, 20].map((replicas) => permitted(workload('web', onOld(replicas)))),
    [1, 1, 1, 2, 5],
  );
  assert.equal(permitted(workload('web', [...onOld(7), null])), 1);
});

test('the ReplicaSets of one Deployment share their pace', () => {
  const deployment = object('apps/v1', 'Deployment', 'web');
  const revisions = [workload('web-1', onOld(2)), workload('web-2', onOld(2))];
  for (const [replicaSet] of revisions) replicaSet.metadata.ownerReferences = ownedBy(deployment);
  assert.equal(permitted(revisions), 1);
});

test("a PDB's allowance is net of the evictions that its status does not show", () => {
  const [state, evictions] = [stateOf([workload('db', onOld(4)), pdb('db', { allowed: 3, pods: 4 })]), new Evictions()];
  assert.deepEqual([evictAll(state, evictions).length, evictAll(state, evictions).length], [3, 0]);
  state.apply(new Reducer().reduce('PodDisruptionBudget', pdb('db', { allowed: 1, pods: 4 })));
  assert.equal(evictAll(state, evictions).length, 1);
});

test('however the watch lags, no more than a quarter is ever unavailable, and the drain ends', () => {
  const turns = fc.array(fc.constantFrom('evict', 'show', 'start'), { maxLength: 120 });
  const paced = fc.property(fc.integer({ min: 1, max: 17 }), fc.boolean(), turns, (replicas, knownOwner, chosen) => {
    const [owner, ...pods] = workload('web', onOld(replicas));
    const [state, evictions, reducer] = [stateOf([knownOwner ? owner : [], pods]), new Evictions(), new Reducer()];
    const [unshown, starting] = [[], []];
    let evicted = 0;
    const turn = {
      show: () => unshown.length > 0 && state.apply(unshown.shift()),
      start: () =>
        starting.length > 0 && unshown.push(reducer.reduce('Pod', pod(starting.shift(), { owner, node: 'new' }))),
      evict() {
        for (const { key } of evictAll(state, evictions)) {
          starting.push(`next-${++evicted}`);
          unshown.push({ table: 'pods', key }, reducer.reduce('Pod', pod(starting.at(-1), { owner })));
        }
        assert.ok(starting.length <= Math.max(1, replicas / 4), `${starting.length} of ${replicas} are unavailable`);
      },
    };
    const healed = onOld(2 * replicas).flatMap(() => ['evict', 'start', 'show', 'show', 'show']);
    for (const name of [...chosen, ...healed]) turn[name]();
    assert.equal(evicted, replicas);
  });
  fc.assert(paced, SEEDED);
});

test('landings are compared with the forecast, and a launch for an unschedulable successor is noticed', () => {
  const [owner, ...pods] = workload('web', onOld(12));
  const evictions = new Evictions();
  const gone = new Set(evictAll(stateOf([owner, pods]), evictions).map(({ uid }) => uid));
  const successors = [
    pod('hit', { owner, node: 'new' }),
    pod('miss', { owner, node: 'other' }),
    pod('lost', { owner }),
  ];
  const after = [owner, pods.filter(({ metadata }) => !gone.has(metadata.uid)), successors];
  const follow = (ms, ...more) => evictions.follow(viewOf(stateOf([after, more]), { now: NOW + ms }));
  assert.deepEqual(follow(0), { hits: 1, misses: 1, cameBack: [] });
  assert.deepEqual(follow(5000).cameBack, []);
  const [theirs] = machine('theirs', { createdAt: new Date(NOW + 2000).toISOString() });
  assert.deepEqual(
    follow(5000, theirs).cameBack.map(({ shape }) => shape.owner.name),
    ['web'],
  );
});

test('the index of pods, kept up change by change, equals one built afresh', () => {
  const [owner] = workload('web', []);
  const change = fc.record({
    name: fc.constantFrom('a', 'b', 'c'),
    node: fc.constantFrom('x', 'y', null),
    gone: fc.boolean(),
  });
  const same = fc.property(fc.array(change), (changes) => {
    const state = stateOf([owner]);
    const index = new PodIndex(state);
    for (const { name, node, gone } of changes) {
      const next = new Reducer().reduce('Pod', pod(name, { owner, node }));
      for (const target of [state, index]) target.apply(gone ? { ...next, fact: undefined } : next);
    }
    const contents = (of) => [of.on('x'), of.on('y'), of.podsOf(owner.metadata.uid)].map((pods) => new Set(pods));
    assert.deepEqual(contents(index), contents(new PodIndex(state)));
  });
  fc.assert(same, SEEDED);
});

test.run();
