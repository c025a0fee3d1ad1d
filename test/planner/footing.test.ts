import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { DRAIN_TAINT, HOSTNAME, INSTANCE_TYPE, MARK_TAINT, ZONE } from '../../protocol/names.ts';
import { evict } from '../../workers/checks/evict.ts';
import { explain } from '../../workers/checks/explain.ts';
import { waysOnward } from '../../workers/planner/search.ts';
import { propose } from '../../workers/planner/tasks.ts';
import { forecaster } from '../../workers/world/drain.ts';
import { World } from '../../workers/world/world.ts';
import { instanceType, machine, NOW, pool, stateOf, workload, ZONES } from '../support/objects.ts';
import { CATALOG } from './support.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const about = (app) => ({ labelSelector: { matchLabels: { app } } });

const cluster = () =>
  stateOf(
    [
      pool('default', { budgets: [{ nodes: '2' }] }),
      NAMES.map((name, n) => machine(name, { zone: ZONES[n % 2], drifted: n === 5 })),
      workload('plain', ['a', 'a', 'b', 'f'], { cpu: 0.5 }),
      workload('apart', ['a', 'c', 'd'], {
        cpu: 1,
        spec: {
          affinity: {
            podAntiAffinity: {
              requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, ...about('apart') }],
            },
          },
        },
      }),
      workload('spread', ['b', 'c', 'e', 'f'], {
        cpu: 1.5,
        spec: {
          topologySpreadConstraints: [
            { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', ...about('spread') },
          ],
        },
      }),
    ],
    CATALOG,
  );

const DRAINING = { version: 1, id: 'c1', reason: 'underutilized', phase: 'draining', since: NOW, launch: [] };

/** Each gives the new fact, or none to delete it. */
const EDITS = {
  pods: [
    () => undefined,
    (pod) => ({ ...pod, terminating: true }),
    (pod) => ({ ...pod, bound: false, node: '' }),
    (pod, n) => ({ ...pod, node: NAMES[n % NAMES.length] }),
    (pod) => ({ ...pod, shape: { ...pod.shape, requests: { ...pod.shape.requests, cpu: 250 } } }),
  ],
  nodes: [
    () => undefined,
    (node) => ({ ...node }),
    (node) => ({ ...node, ready: false }),
    (node) => ({ ...node, cordoned: true }),
    (node) => ({ ...node, labels: { ...node.labels, [ZONE]: ZONES[2] } }),
    (node) => ({ ...node, allocatable: { ...node.allocatable, cpu: 3000 } }),
    (node, _, image) => ({ ...node, images: [image, 2 ** 31] }),
    (node) => ({ ...node, taints: [{ key: MARK_TAINT, value: '', effect: 'PreferNoSchedule' }] }),
    (node) => ({ ...node, record: DRAINING, taints: [{ key: DRAIN_TAINT, value: '', effect: 'NoSchedule' }] }),
  ],
  workloads: [
    (owner) => ({ ...owner, replicas: 9 }),
    (owner) => ({ ...owner, template: { ...owner.template, requests: { cpu: 2000, pods: 1 } } }),
  ],
  pools: [(fact) => ({ ...fact, limits: { cpu: 1000 } }), (fact) => fact],
};

function answersOf(world) {
  const pods = [...world.state.pods.keys()];
  return [
    () => explain(world, { nodes: NAMES }),
    () => propose(world, { strategies: waysOnward(['a', 'b', 'c']) }),
    () => evict(world, { willing: [{ pods, allowed: 9 }] }, forecaster(world)),
  ].map((ask) => world.cluster.tentatively(ask));
}

test('a world that has followed changes answers as one that is loaded afresh', () => {
  const table = fc.constantFrom('pods', 'pods', 'pods', 'nodes', 'nodes', 'nodes', 'workloads', 'pools');
  const step = fc.tuple(table, fc.nat(), fc.nat(), fc.nat());
  const counts = { followed: 0, reloaded: 0 };
  fc.assert(
    fc.property(fc.array(step, { minLength: 12, maxLength: 12 }), (steps) => {
      const [state, first] = [cluster(), cluster()];
      for (const name of Object.keys(EDITS))
        for (const [key, fact] of state.rows(name)) first.rows(name).set(key, fact);
      const [image] = [...state.pods.values()][0].shape.images;
      let footing;
      for (const [name, row, edit, n] of steps) {
        const [key, fact] = [...first.rows(name)][row % first.rows(name).size];
        state.apply({ table: name, key, fact: EDITS[name][edit % EDITS[name].length](fact, n, image) });
        const evicted = [...first.pods.values()].slice(n % 24, (n % 24) + 1);
        const situation = { now: NOW, mode: 'live', recent: structuredClone({ records: {}, evicted }) };
        const world = new World(state, situation, footing);
        counts[world.footing === footing ? 'followed' : 'reloaded']++;
        footing = world.footing;
        assert.deepEqual(answersOf(world), answersOf(new World(state, situation)));
      }
    }),
    { seed: 1, numRuns: 40 },
  );
  assert.ok(counts.followed > 2 * counts.reloaded, JSON.stringify(counts));
});

test('types that only a departed pod could tell apart stand in for each other again', () => {
  const spot = (name, price) => instanceType(name, { cpu: 2, price, capacityType: 'spot' });
  const state = stateOf(
    [
      pool('default', { requirements: [] }),
      machine('a'),
      workload('web', ['a'], { cpu: 1 }),
      workload('job', ['a'], { cpu: 1, spec: { nodeSelector: { [INSTANCE_TYPE]: 'medium' } } }),
    ],
    [instanceType('medium'), spot('best', 0.04), spot('near', 0.045)],
  );
  const situation = { now: NOW, mode: 'live' };
  const { footing } = new World(state, situation);
  state.apply({ table: 'pods', key: [...state.pods.keys()].find((key) => key.includes('job')) });
  const { commands } = propose(new World(state, situation, footing), { strategies: waysOnward(['a']) });
  assert.deepEqual(commands[0].launch[0].alternatives, ['near']);
});

test.run();
