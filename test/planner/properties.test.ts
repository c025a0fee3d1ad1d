import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { selectConsolidation } from '../../actors/selectors/consolidation.ts';
import { HOSTNAME, ZONE } from '../../protocol/names.ts';
import { compareText } from '../../protocol/selectors.ts';
import { createPool } from '../../workers/pool.ts';
import { machine, pool, stateOf, workload, ZONES } from '../support/objects.ts';
import { asking } from '../support/workers.ts';
import { CATALOG } from './support.ts';

const CORES = { small: 2, medium: 4, large: 8 };

const rules = (app) => ({
  none: {},
  zone: { nodeSelector: { [ZONE]: ZONES[0] } },
  apart: {
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app } } },
        ],
      },
    },
  },
});

const clusters = fc
  .record({
    budget: fc.constantFrom(1, 3, 100),
    nodes: fc.array(
      fc.record({
        type: fc.constantFrom('small', 'medium', 'large'),
        zone: fc.constantFrom(...ZONES),
        drifted: fc.constantFrom(false, false, true),
      }),
      { minLength: 1, maxLength: 14, size: 'max' },
    ),
    apps: fc.array(
      fc.record({
        cpu: fc.constantFrom(0.25, 0.5, 1, 3),
        rule: fc.constantFrom('none', 'zone', 'apart'),
        homes: fc.array(fc.nat(), { maxLength: 6 }),
      }),
      { maxLength: 8, size: 'max' },
    ),
  })
  .map(({ budget, nodes, apps }) => {
    const hosts = nodes.map((one, n) => ({ ...one, name: `n${n}`, pods: [] }));
    const placed = apps.map(({ cpu, rule, homes }, n) => {
      const [app, on] = [`app${n}`, []];
      for (const host of homes.map((home) => hosts[home % hosts.length])) {
        const pod = { key: `default/${app}-${on.length}`, app, cpu, rule };
        if (!accepts(host, pod)) continue;
        on.push(host.name);
        host.pods.push(pod);
      }
      return { app, cpu, rule, on };
    });
    return { budget, hosts, apps: placed };
  });

/** The rules again, written apart from the simulator. */
const accepts = ({ type, zone, pods }, { app, cpu, rule }) =>
  pods.reduce((sum, pod) => sum + pod.cpu, cpu) <= CORES[type] &&
  (rule !== 'zone' || zone === ZONES[0]) &&
  (rule !== 'apart' || !pods.some((pod) => pod.app === app));

const objectsOf = ({ budget, hosts, apps }) => [
  pool('default', { budgets: [{ nodes: `${budget}` }] }),
  hosts.map(({ name, type, zone, drifted }) =>
    machine(name, { type, zone, drifted, cpu: CORES[type], memory: 4 * CORES[type] }),
  ),
  apps.map(({ app, cpu, rule, on }) => workload(app, on, { cpu, spec: rules(app)[rule] })),
];

const priceOf = (hosts) => hosts.reduce((sum, { type }) => sum + 50_000 * CORES[type], 0);

test('a plan replays: every pod fits, budgets and the saving hold, and the cost is as said', async () => {
  await fc.assert(
    fc.asyncProperty(clusters, async (cluster) => {
      const plan = await asking(stateOf(objectsOf(cluster), CATALOG)).plan();
      const hosts = new Map(structuredClone(cluster.hosts).map((host) => [host.name, host]));
      let [bought, replaced] = [0, 0];
      for (const wave of plan.waves) {
        const leaving = wave.flatMap(({ remove }) => remove.map(({ name }) => name));
        assert.ok(leaving.length <= cluster.budget);
        for (const { reason, remove, launch, moves } of wave) {
          const added = launch.map(({ name, instanceType, zone }) => ({ name, type: instanceType, zone, pods: [] }));
          const sources = remove.map(({ name }) => hosts.get(name));
          for (const host of added) hosts.set(host.name, host);
          const pods = new Map(sources.flatMap((source) => source.pods.map((pod) => [pod.key, pod])));
          assert.deepEqual(moves.map(({ pod }) => pod).sort(compareText), [...pods.keys()].sort(compareText));
          for (const { pod, to } of moves) {
            assert.ok(!leaving.includes(to) && accepts(hosts.get(to), pods.get(pod)), `${pod} on ${to}`);
            hosts.get(to).pods.push(pods.get(pod));
          }
          for (const { name } of sources) hosts.delete(name);
          if (reason === 'underutilized') [bought, replaced] = [bought + priceOf(added), replaced + priceOf(sources)];
        }
      }
      assert.ok(10 * bought <= 9 * replaced);
      assert.ok(![...hosts.values()].some(({ drifted }) => drifted));
      assert.equal(plan.cost.after, priceOf([...hosts.values()]));
      assert.deepEqual(
        plan.kept.map(({ node }) => node).sort(),
        [...hosts.keys()].filter((name) => name.startsWith('n') && !name.startsWith('new')).sort(),
      );
      const cores = cluster.apps.reduce((sum, { cpu, on }) => sum + cpu * on.length, 0);
      assert.ok(
        Math.abs(plan.cost.lowerBound - 50_000 * cores) <= 1,
        `the bound is ${plan.cost.lowerBound} for ${cores} cores`,
      );
    }),
    { seed: 1, numRuns: 120 },
  );
});

test('admission accepts all that consolidation proposes', async () => {
  await fc.assert(
    fc.asyncProperty(clusters, async (cluster) => {
      const { task, look } = asking(stateOf(objectsOf(cluster), CATALOG), { mode: 'live' });
      const { commands } = await selectConsolidation()(look);
      for (const answer of await task('admit', { commands })) assert.ok('admitted' in answer, JSON.stringify(answer));
    }),
    { seed: 2, numRuns: 80 },
  );
});

test('a plan is the same with 1, 2 and 4 workers, with hints cold or warm, and in any order of objects', async () => {
  const pools = [1, 2, 4].map((threads) => createPool(threads));
  try {
    for (const cluster of fc.sample(clusters, { seed: 3, numRuns: 8 })) {
      const objects = objectsOf(cluster).flat(Infinity);
      const expected = JSON.stringify(await asking(stateOf(objects.toReversed(), CATALOG)).plan());
      for (const each of pools) {
        const { plan, task } = asking(stateOf(objects, CATALOG), { pool: each });
        assert.equal(JSON.stringify(await plan()), expected);
        await task('replace', { nodes: cluster.hosts.map(({ name }) => name), reason: 'drifted' });
        assert.equal(JSON.stringify(await plan()), expected);
      }
    }
  } finally {
    await Promise.all(pools.map((each) => each.close()));
  }
});

test.run();
