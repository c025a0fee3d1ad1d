import assert from 'node:assert/strict';
import { test } from 'uvu';
import { COMMAND, ZONE } from '../../protocol/names.ts';
import { command } from '../executor/support.ts';
import { machine, pdb, pool, stateOf, workload } from '../support/objects.ts';
import { asking } from '../support/workers.ts';
import { anchor, CATALOG, inCommand, LARGE, launch, MARKED } from './support.ts';

const live = (objects, options = {}) => asking(stateOf([pool(), objects], CATALOG), { mode: 'live', ...options }).task;
const codes = (answers) => answers.map((answer) => answer.refused?.code ?? 'admitted');

test('no two commands count on the same room', async () => {
  const task = live([machine('a'), machine('b'), workload('web', ['a', 'b'], { cpu: 3 }), machine('c'), anchor('c')]);
  assert.deepEqual(codes(await task('admit', { commands: [command(['a']), command(['b'])] })), [
    'admitted',
    'resources',
  ]);
});

test('a pod whose template names its node keeps that node', async () => {
  const pinned = workload('web', ['a'], { spec: { nodeName: 'a' } });
  const [{ refused }] = await live([machine('a'), pinned, machine('b')])('admit', { commands: [command(['a'])] });
  assert.equal(refused.message, 'a: default/web-0 is held to node a by the nodeName in its template');
});

const untrue = [
  { code: 'needed', is: 'a reason that is not true', command: command(['a'], { reason: 'drifted' }) },
  { code: 'deleting', is: 'a namesake', command: { ...command([]), remove: [{ name: 'a', uid: 'other' }] } },
  { code: 'deleting', is: 'a node named twice', command: command(['a', 'a']) },
  { code: 'opt-out', is: 'a vetoed node', command: command(['a', 'b']) },
  {
    code: 'no-saving',
    is: 'a launch that understates its price',
    command: command(['a'], { launch: [launch('large')] }),
  },
  {
    code: 'no-saving',
    is: 'a dear alternative',
    command: command(['a'], { launch: [launch('small', { alternatives: ['large'] })] }),
  },
  {
    code: 'backoff',
    is: 'an alternative that is too small',
    command: command(['a'], { launch: [launch('medium', { alternatives: ['small'] })] }),
  },
  { code: 'backoff', is: 'a type that is not on offer', command: command(['a'], { launch: [launch('free')] }) },
];
for (const { code, is, command: one } of untrue) {
  test(`admission refuses ${is}`, async () => {
    const task = live([machine('a', LARGE), workload('web', ['a']), machine('b'), anchor('b')]);
    assert.deepEqual(codes(await task('admit', { commands: [one] })), [code]);
  });
}

test('a PDB that ebb has just spent paces a plan, and one spent by anything else blocks it', async () => {
  const objects = [
    machine('a'),
    workload('web', ['a', 'b']),
    machine('b'),
    pdb('web', { allowed: 1, pods: 2, status: { disruptionsAllowed: 0 } }),
  ];
  const admit = async (more) => codes(await live([objects, more])('admit', { commands: [command(['a'])] }));
  assert.deepEqual([await admit([]), await admit(machine('c', inCommand('draining')))], [['pdb'], ['admitted']]);
});

test("a node waits for another command's replacement, starts on its own, and is stuck with neither", async () => {
  const waiting = [machine('a', inCommand('waiting', { id: 'mine' })), workload('web', ['a'], { cpu: 1 })];
  const replacementFor = (id) => [
    machine('b', inCommand('waiting', { id, launch: [launch('medium', { name: 'fresh' })] })),
    machine('fresh', { ...MARKED, labels: { [COMMAND]: id } }),
  ];
  const start = async (more) => (await live([waiting, more])('start', { nodes: ['a'], places: 1 }))[0];
  assert.equal(await start(replacementFor('other')), 'wait');
  assert.equal(await start(replacementFor('mine')), 'start');
  assert.equal((await start([])).stuck.code, 'no-other-node');
});

const evicted = async (objects, willing, options = {}) => {
  const { evict, stuck } = await live([machine('a', { ...LARGE, ...inCommand('draining') }), objects], options)(
    'evict',
    { willing: willing.map((pod) => ({ pods: [`default/${pod}`], allowed: 1 })) },
  );
  return [...evict.map(({ pod }) => pod.slice('default/'.length)), ...stuck.map(({ node }) => `stuck ${node}`)];
};
/** Three cores free on b, and one on c. The scheduler prefers b for any pod. */
const gaps = [
  machine('b'),
  anchor('b', '1'),
  machine('c'),
  anchor('c', '3'),
  workload('big', ['a'], { cpu: 3 }),
  workload('little', ['a'], { cpu: 1 }),
];

test("pods that could take each other's room are not unbound together", async () => {
  assert.deepEqual(await evicted(gaps, ['little-0', 'big-0']), ['big-0']);
});

test('a small pod does not overtake a large one whose room it would take', async () => {
  assert.deepEqual(await evicted(gaps, ['little-0']), []);
});

test('with room to spare all go at once, hardest first', async () => {
  assert.deepEqual(await evicted([gaps, machine('d', LARGE)], ['little-0', 'big-0']), ['big-0', 'little-0']);
});

test('a successor that is still owed keeps its room', async () => {
  const { key, uid, shape } = stateOf(gaps).pods.get('default/big-0');
  assert.deepEqual(await evicted(gaps, ['little-0'], { recent: { records: {}, evicted: [{ key, uid, shape }] } }), []);
});

test('pods that spread among each other go one at a time', async () => {
  const topologySpreadConstraints = [
    {
      maxSkew: 1,
      topologyKey: ZONE,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: 'web' } },
    },
  ];
  assert.deepEqual(
    await evicted(
      [machine('b'), machine('c'), workload('web', ['a', 'a'], { spec: { topologySpreadConstraints } })],
      ['web-0', 'web-1'],
    ),
    ['web-0'],
  );
});

test('nothing is evicted from a node once the rest of its pods cannot fit', async () => {
  assert.deepEqual(await evicted([gaps, workload('huge', ['a'], { cpu: 4 })], ['little-0']), ['stuck a']);
});

test('a draining node that is short of room asks for a replacement that is being held', async () => {
  const later = inCommand('waiting', { id: 'later', launch: [launch('medium', { name: 'fresh' })] });
  const objects = [
    machine('a', inCommand('draining')),
    workload('web', ['a']),
    machine('b', later),
    machine('fresh', { ...MARKED, labels: { [COMMAND]: 'later' } }),
  ];
  const answer = await live(objects)('evict', { willing: [{ pods: ['default/web-0'], allowed: 1 }] });
  assert.deepEqual(answer, { evict: [], stuck: [], wanted: 'fresh' });
});

test.run();
