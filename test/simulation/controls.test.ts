// Each control through the whole fleet, on virtual time. The invariants of `checks/controls.ts` hold throughout.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { DO_NOT_DISRUPT, SKIP, WINDOW, ZONE } from '../../protocol/names.ts';
import { anchor } from '../planner/support.ts';
import { machine, NOW, pod, pool, workload } from '../support/objects.ts';
import { isClosed } from './checks/controls.ts';
import { nameOf, setConditions } from './cluster/read.ts';
import { LIFTED, prefersGold, rollingOut, softlySpread } from './policies.ts';
import { CATALOG } from './scenario.ts';
import { Simulation } from './simulation.ts';
import { beforeTaint, evictions, isClean, MINUTE, nodeNames, outcomes, SECOND, simulate, until } from './support.ts';

/** But for the control, `a` would go at once and its pods move to `b`. */
const cluster = (pods = workload('web', ['a']), a = {}) => [pool(), machine('a', a), machine('b'), anchor('b'), pods];
const JUST_CHANGED = { lastPodEventAt: new Date(NOW).toISOString() };
const has = (simulation, name) => nodeNames(simulation).includes(name);
const secondsAt = ({ at }) => (at - NOW) / SECOND;
const reload = (config) => (simulation) => simulation.reload(config);
const remove =
  (name) =>
  ({ store }) =>
    store.remove(store.get('pods', name));

/** The file, the cluster, and what lifts the hold after a minute if time does not. */
const HOLDS = {
  windows: [{ timeZone: 'Asia/Kolkata', windows: [{ allow: '05:31-06:00' }] }, cluster()],
  'saving.monthly': [{ saving: { monthly: 150 } }, cluster(), reload({ saving: { monthly: 140 } })],
  'saving.percent': [
    { saving: { percent: 40 } },
    [pool(), machine('a'), workload('web', ['a'])],
    reload({ saving: { percent: 30 } }),
  ],
  'wait.empty': [{ wait: { empty: '1m', underutilized: '1h' } }, cluster([], JUST_CHANGED)],
  'wait.underutilized': [{ wait: { empty: '1h', underutilized: '1m' } }, cluster(undefined, JUST_CHANGED)],
  spare: [
    { spare: { cpu: 3 } },
    cluster([workload('web', ['a']), pod('burst', { node: 'b', cpu: 2 })]),
    remove('burst'),
  ],
  'keep.spread': [
    { keep: { spread: true }, saving: { percent: 90 } },
    cluster(workload('web', ['a', 'b'], { spec: softlySpread('web') }), { zone: 'zone-b' }),
    reload({}),
  ],
  'keep.affinity': [
    { keep: { affinity: true } },
    cluster(workload('web', ['a'], { spec: prefersGold }), { labels: { tier: 'gold' } }),
    ({ store }) => store.update(store.get('nodes', 'b'), { metadata: { labels: { tier: 'gold' } } }),
  ],
  "a team's window": [
    { teams: { maxDelay: '1000h' } },
    cluster(workload('web', ['a'], { annotations: { [WINDOW]: '01:01-02:00 Europe/Berlin' } })),
  ],
  "a team's opt-out, up to the platform's maximum,": [
    { teams: { maxDelay: '10081m' } },
    cluster(workload('web', ['a'], { annotations: { [SKIP]: 'drifted,underutilized' } }), { drifted: true }),
  ],
  'a rollout, by default,': [
    { holdStill: {} },
    cluster(rollingOut('shop', ['a'], ['a'])),
    ({ store }) => store.update(store.get('replicasets', 'shop-old'), { spec: { replicas: 0 } }),
  ],
  'a rollout that is stuck': [{ holdStill: { rollouts: '1m' } }, cluster(rollingOut('shop', ['a'], ['a']))],
  'a rollout that is stuck, up to the last call before expiry,': [
    { holdStill: {} },
    cluster(rollingOut('shop', ['a'], ['a']), {
      expireAfter: '12000s',
      createdAt: new Date(NOW - 11_640_000).toISOString(),
    }),
  ],
  'holdStill.notReadyNodes': [
    { holdStill: { notReadyNodes: 0 } },
    [cluster(), machine('c', { ready: false, taints: [{ key: 'down', effect: 'NoSchedule' }] }), anchor('c')],
    ({ store }) => setConditions(store, store.get('nodes', 'c'), { Ready: true }),
  ],
  'holdStill.pendingPods': [
    { holdStill: { pendingPods: 0 } },
    [cluster(), pod('stuck', { spec: { nodeSelector: { [ZONE]: 'nowhere' } } })],
    remove('stuck'),
  ],
};

for (const [control, [config, objects, lift]] of Object.entries(HOLDS)) {
  test(`${control} holds a node for a minute, and then it goes`, async () => {
    const simulation = simulate(objects, { config, settings: { provisionMs: Infinity } });
    await simulation.run(MINUTE - SECOND);
    assert.deepEqual(simulation.writes, []);
    lift?.(simulation);
    await until(simulation, 90 * SECOND, () => !has(simulation, 'a'));
  });
}

/** The invariants go by `config`, and ebb by `obeyed`. */
function disobedient(objects, config, obeyed = LIFTED) {
  const simulation = new Simulation({ objects, config, catalog: CATALOG, settings: { provisionMs: Infinity } });
  simulation.fleet.configure(obeyed);
  return simulation;
}

test('the invariants catch an ebb that ignores the file', async () => {
  const drifted = [
    pool(),
    ['a', 'b'].map((name) => machine(name, { drifted: true })),
    workload('web', ['a', 'b'], { cpu: 3 }),
  ];
  const cases = [
    ...Object.values(HOLDS),
    [{ rates: { nodesPerHour: 1 } }, drifted],
    [{ rates: { evictionsPerHour: 1 } }, drifted],
    [{ jobs: { nodes: 1, deadline: '1h' } }, jobsOn(['a'])],
    [
      { stages: [{ clusters: ['simulated'], soak: '1m' }] },
      [pool('default', { budgets: [{ nodes: '1' }] }), drifted.slice(1)],
    ],
  ];
  for (const [config, objects] of cases)
    await assert.rejects(
      disobedient(objects, config)
        .start()
        .run(MINUTE - SECOND),
      /control /,
      JSON.stringify(config),
    );
});

test("the invariants catch an ebb that ignores the Jobs' cap, a window for misplaced pods, a stage or a cooldown", async () => {
  const jobs = (nodes) => ({ jobs: { nodes, deadline: '1h' } });
  const roomy = [jobsOn(['a', 'c']), machine('d'), anchor('d')];
  await assert.rejects(disobedient(roomy, jobs(1), jobs(2)).start().run(MINUTE), /control jobs.nodes/);

  const on = { deprovisioners: { misplacement: true, consolidation: false } };
  const astray = cluster(workload('web', ['a'], { spec: { nodeSelector: { [ZONE]: 'zone-a' } } }), { zone: 'zone-b' });
  const shut = { ...on, windows: [{ allow: '12:00-13:00' }] };
  await assert.rejects(
    disobedient(astray, shut, on).start().run(MINUTE),
    /control windows: a was evicted as misplaced/,
  );

  const stages = [{ clusters: ['earlier'], soak: '1m' }];
  const early = disobedient(cluster(undefined, { drifted: true }), { stages });
  early.earlierStage.say('rolling');
  await early.run(10 * SECOND);
  await assert.rejects(early.start().run(MINUTE), /control stages.earlier/);

  const hasty = disobedient([cluster(workload('web', ['a', 'c'])), machine('c'), anchor('c')], { cooldown: '2m' });
  await hasty.start().run(20 * SECOND);
  hasty.store.remove(hasty.store.get('replicasets', 'anchor-c'));
  remove('anchor-c-0')(hasty);
  await assert.rejects(hasty.run(MINUTE), /control cooldown/);
});

test('a window that closes ends a drain, and the node is given back', async () => {
  const config = { windows: [{ allow: '23:00-00:01' }] };
  const simulation = simulate(cluster(workload('web', ['a', 'a', 'a'])), {
    config,
    settings: { podStartMs: 40 * SECOND },
  });
  await simulation.run(100 * SECOND);
  assert.deepEqual([evictions(simulation).length, has(simulation, 'a'), isClean(simulation)], [2, true, true]);
  assert.match(outcomes(simulation)[0].message, /windows lifts at 2026-01-08T23:00:00Z/);
});

test('a rollout that begins during a drain pauses it', async () => {
  const [[older, ...pods], [newer]] = rollingOut('shop', ['a', 'a'], []);
  const simulation = simulate(cluster([older, pods, newer]), { config: { holdStill: {} } });
  const scale = (replicas) =>
    simulation.store.update(simulation.store.get('replicasets', 'shop-new'), { spec: { replicas } });
  beforeTaint(simulation, () => scale(1));
  await simulation.run(MINUTE);
  assert.ok(evictions(simulation).length < 2 && has(simulation, 'a'));
  scale(0);
  await until(simulation, MINUTE, () => !has(simulation, 'a'));
});

test("ebb's own evictions and replacements trip no hold", async () => {
  const names = ['a', 'b', 'c'];
  const objects = [
    pool('default', { budgets: [{ nodes: '1' }] }),
    names.map((name) => machine(name, { drifted: true })),
    rollingOut('shop', [], names, { cpu: 3 }),
  ];
  const took = async (config) => {
    const simulation = simulate(objects, { config, settings: { bootMs: 70 * SECOND, podStartMs: 5 * SECOND } });
    await until(simulation, 5 * MINUTE, () => !names.some((name) => has(simulation, name)));
    return simulation.clock.now() - NOW;
  };
  assert.ok(
    (await took({ holdStill: { notReadyNodes: 0, pendingPods: 0 } })) <=
      (await took({ holdStill: { rollouts: '0s' } })) + 3 * SECOND,
  );
});

test('rates hold across a crash, and lift after an hour', async () => {
  const names = ['a', 'b', 'c'];
  const objects = [
    pool(),
    pool('busy'),
    names.map((name) => machine(name)),
    ['x', 'y'].map((name) => machine(name, { pool: 'busy' })),
    machine('z', { pool: 'busy', cpu: 8 }),
    anchor('z'),
    workload('web', ['x', 'x', 'y', 'y']),
  ];
  const overrides = [
    { pools: ['default'], rates: { nodesPerHour: 2 } },
    { pools: ['busy'], rates: { evictionsPerHour: 3 } },
  ];
  const simulation = simulate(objects, { config: { overrides } });
  await simulation.run(30 * SECOND);
  simulation.fleet.crash(simulation.fleet.processes.get('executor'), SECOND);
  await simulation.run(MINUTE);
  const left = () => [names, ['x', 'y']].map((some) => some.filter((name) => has(simulation, name)).length);
  assert.deepEqual([left(), evictions(simulation).length], [[1, 1], 2]);
  // Nothing happens meanwhile, and the hour passes much faster with nobody watching.
  for (const process of simulation.fleet.processes.values()) simulation.fleet.crash(process, 57 * MINUTE);
  await simulation.run(58 * MINUTE);
  assert.deepEqual(left(), [1, 1]);
  await until(simulation, 4 * MINUTE, () => left().join() === '0,0');
});

test('a workload is not moved again within its cooldown', async () => {
  const objects = [cluster(workload('web', ['a', 'c'])), machine('c'), anchor('c')];
  const simulation = simulate(objects, { config: { cooldown: '2m' } });
  await until(simulation, 30 * SECOND, () => !has(simulation, 'a'));
  simulation.store.remove(simulation.store.get('replicasets', 'anchor-c'));
  remove('anchor-c-0')(simulation);
  await until(simulation, 4 * MINUTE, () => !has(simulation, 'c'));
  const [first, second] = evictions(simulation).map(secondsAt);
  assert.ok(second - first >= 120, `${second - first} s`);
});

const jobsOn = (nodes, options) => [cluster(workload('batch', nodes, { kind: 'Job', ...options })), machine('c')];
const closed = ({ store }) => store.all('nodes').filter(isClosed).map(nameOf);

test('nodes that only Jobs hold are closed one at a time, and go when their Jobs end', async () => {
  const simulation = simulate(jobsOn(['a', 'c']), { config: { jobs: { nodes: 1, deadline: '1h' } } });
  await simulation.run(30 * SECOND);
  assert.deepEqual(closed(simulation), ['a']);
  remove('batch-0')(simulation);
  await until(simulation, 30 * SECOND, () => !has(simulation, 'a') && closed(simulation).join() === 'c');
  remove('batch-1')(simulation);
  await until(simulation, 30 * SECOND, () => !has(simulation, 'c'));
  assert.deepEqual(evictions(simulation), []);
});

test('at the deadline a Job is evicted, unless it opts out: then its node opens again', async () => {
  const config = { jobs: { nodes: 1, deadline: '1m' } };
  const plain = simulate(jobsOn(['a']), { config });
  await until(plain, 2 * MINUTE, () => !has(plain, 'a'));
  assert.ok(secondsAt(evictions(plain)[0]) >= 60);

  const precious = simulate(jobsOn(['a'], { annotations: { [DO_NOT_DISRUPT]: 'true' } }), { config });
  await until(precious, 20 * SECOND, () => closed(precious).includes('a'));
  await precious.run(2 * MINUTE);
  assert.deepEqual([has(precious, 'a'), isClean(precious), evictions(precious)], [true, true, []]);
});

test.run();
