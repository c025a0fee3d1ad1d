import assert from 'node:assert/strict';
import { test } from 'uvu';
import { HOSTNAME } from '../../protocol/names.ts';
import { Hints } from '../../workers/simulator/hints.ts';
import { SHAPES_PER_CONTROLLER } from '../../workers/simulator/no-room.ts';
import { place } from '../../workers/simulator/place.ts';
import { node, pod, workload } from '../support/objects.ts';
import { simulate } from './simulate.ts';

/** `move` places the named pods through the hints, and says where each landed. */
function hinted(objects, hints = new Hints()) {
  const sim = simulate(objects);
  const choose = hints.chooser(sim.scheduler, (name) => sim.nodes.get(name));
  const nameOf = ({ key }) => key.split('/')[1];
  function move(names, options?) {
    const { landed, failed } = place(
      sim.cluster,
      names.map((name) => sim.pods.get(name)),
      choose,
      options,
    );
    return {
      landed: Object.fromEntries(landed.map(({ pod, node }) => [nameOf(pod), node.name])),
      failed: failed.map(nameOf),
    };
  }
  return { ...sim, hints, move };
}
const hintTo = (name) => {
  const hints = new Hints();
  hints.set('default/web-0', name);
  return hints;
};

test('S1 pods land on acceptable nodes, take up room for the next, and can be put back', () => {
  const { cluster, nodes, pods, move } = hinted([
    node('from', { cpu: 64 }),
    node('a'),
    node('b', { cpu: 3 }),
    workload('web', ['from', 'from', 'from'], { cpu: 3 }),
  ]);
  const checkpoint = cluster.checkpoint();
  cluster.close(nodes.get('from'));
  assert.deepEqual(move(['web-0', 'web-1', 'web-2']), { landed: { 'web-0': 'a', 'web-1': 'b' }, failed: ['web-2'] });
  assert.deepEqual(
    cluster.nodes.map(({ free }) => free[0]),
    [61_000, 1000, 0],
  );

  cluster.rollback(checkpoint);
  assert.deepEqual(
    [...pods.values()].map(({ node }) => node.name),
    ['from', 'from', 'from'],
  );
  assert.deepEqual(
    cluster.open.map(({ free }) => free[0]),
    [55_000, 4000, 3000],
  );
});

test('S2 a hint that still holds is taken with no search', () => {
  const { scheduler, move } = hinted(
    [node('roomy', { cpu: 64 }), node('snug'), workload('web', [null], { cpu: 3 })],
    hintTo('snug'),
  );
  assert.deepEqual(move(['web-0']).landed, { 'web-0': 'snug' });
  assert.equal(scheduler.searches, 0);
});

const STALE_HINTS = {
  'not in the snapshot': [[]],
  removed: [[node('old')], (cluster, old) => cluster.removeNode(old)],
  'filtered out': [[node('old')], (cluster, old) => cluster.close(old)],
  full: [[node('old'), pod('hog', { node: 'old', cpu: 4 })]],
  tainted: [[node('old', { taints: [{ key: 'k', effect: 'NoSchedule' }] })]],
};
for (const [name, [objects, prepare]] of Object.entries(STALE_HINTS)) {
  test(`S3 a hint to a node that is ${name} is replaced by a search`, () => {
    const { cluster, scheduler, nodes, hints, move } = hinted(
      [objects, node('new'), workload('web', [null])],
      hintTo('old'),
    );
    prepare?.(cluster, nodes.get('old'));
    assert.deepEqual(move(['web-0']).landed, { 'web-0': 'new' });
    assert.deepEqual([scheduler.searches, hints.get('default/web-0')], [1, 'new']);
  });
}

test('S4 a pod like one that found no place fails with no search, until room appears', () => {
  const { cluster, scheduler, pods, move } = hinted([
    node('a'),
    pod('hog', { node: 'a', cpu: 4 }),
    workload('web', [null, null, null]),
  ]);
  assert.deepEqual(move(['web-0', 'web-1', 'web-2']).failed, ['web-0', 'web-1', 'web-2']);
  assert.equal(scheduler.searches, 1);
  cluster.unbind(pods.get('hog'));
  assert.deepEqual(move(['web-1']).landed, { 'web-1': 'a' });
});

test('S4 so does one that is still on the node that it must leave', () => {
  const { cluster, scheduler, nodes, move } = hinted([
    node('from'),
    node('tiny', { cpu: '10m' }),
    workload('web', ['from', 'from']),
  ]);
  cluster.close(nodes.get('from'));
  assert.deepEqual(move(['web-0', 'web-1']).failed, ['web-0', 'web-1']);
  assert.equal(scheduler.searches, 1);
});

test('S4 a failure is forgotten once another pod has landed that may satisfy its rules', () => {
  const term = { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app: 'db' } } };
  const spec = { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
  const { move } = hinted([node('a'), workload('web', [null, null], { spec }), workload('db', [null])]);
  assert.deepEqual(move(['web-0', 'db-0', 'web-1']), { landed: { 'db-0': 'a', 'web-1': 'a' }, failed: ['web-0'] });
});

test('S5 the pods after a failure are tried unless told to stop', () => {
  const objects = [node('a'), pod('first'), pod('huge', { cpu: 9 }), pod('last')];
  const names = ['first', 'huge', 'last'];
  assert.deepEqual(hinted(objects).move(names), { landed: { first: 'a', last: 'a' }, failed: ['huge'] });
  assert.deepEqual(hinted(objects).move(names, { stopAtFirstFailure: true }), {
    landed: { first: 'a' },
    failed: ['huge'],
  });
});

test('S6 a hint unused for two rotations is dropped, and one in use survives', () => {
  const { hints, move } = hinted([node('a'), pod('used'), pod('unused')]);
  move(['used', 'unused']);
  hints.rotate();
  assert.equal(hints.get('default/unused'), 'a');
  move(['used']);
  hints.rotate();
  assert.deepEqual([hints.get('default/used'), hints.get('default/unused')], ['a', undefined]);
});

test('S7 a controller with more shapes than are kept still gets right answers, and is counted', () => {
  const [owner] = workload('batch', []);
  const huge = Array.from({ length: SHAPES_PER_CONTROLLER + 2 }, (_, index) =>
    pod(`huge-${index}`, { owner, cpu: 5 + index }),
  );
  const names = huge.map(({ metadata }) => metadata.name);
  const { scheduler, move } = hinted([node('a'), huge, pod('small', { owner }), workload('web', [null], { cpu: 9 })]);
  move(['web-0', ...names.slice(0, SHAPES_PER_CONTROLLER)]);
  assert.equal(scheduler.noRoom.overflowingControllers.length, 0);
  assert.deepEqual(move([...names, 'small']), { landed: { small: 'a' }, failed: names });
  assert.equal(scheduler.noRoom.overflowingControllers.length, 1);
});

test.run();
