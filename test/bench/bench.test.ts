import assert from 'node:assert/strict';
import { test } from 'uvu';
import { condition, isDaemon } from '../../deploy/lab/objects.ts';
import { fitsIn, offersFor, satisfies, sum, toResources } from '../../deploy/lab/provider/offers.ts';
import { Scope } from '../../deploy/lab/scope.ts';
import { NODE_POOL } from '../../protocol/names.ts';
import { parseKwok } from '../../protocol/prices/kwok.ts';
import { shared } from '../support/programs.ts';
import { exceedsBudget } from './budget.ts';
import { chart } from './chart.ts';
import { PodScore } from './pod-score.ts';
import { horizonOf, secondsTo, spent } from './result.ts';
import { readFolder, writeFolder } from './workloads/folder.ts';
import { generate, WORKLOADS } from './workloads/index.ts';

const parameters = { nodes: 20, seed: 1, seconds: 900 };
const ofKind = ({ objects }, kind) => objects.filter((object) => object.kind === kind);

for (const name of WORKLOADS) {
  test(`${name} depends on its seed alone, and is a cluster that could exist`, () => {
    if (name === 'alibaba') shared('data/alibaba-2023');
    const workload = generate(name, parameters);
    assert.equal(JSON.stringify(generate(name, parameters)), JSON.stringify(workload));
    assert.notEqual(
      JSON.stringify(generate(name, { ...parameters, seed: 2 }).objects),
      JSON.stringify(workload.objects),
    );

    const [nodes, pods, types] = [ofKind(workload, 'Node'), ofKind(workload, 'Pod'), parseKwok(name, workload.catalog)];
    assert.equal(nodes.length, 20);
    assert.ok(pods.filter((pod) => !isDaemon(pod)).length >= 20);
    for (const { metadata, status } of nodes) {
      const asked = pods
        .filter(({ spec }) => spec.nodeName === metadata.name)
        .map(({ spec }) => spec.containers[0].resources.requests);
      assert.ok(fitsIn(sum(asked.map(toResources)), toResources(status.allocatable)), `${metadata.name} is overfull`);
      const pool = ofKind(workload, 'NodePool').find((pool) => pool.metadata.name === metadata.labels[NODE_POOL]);
      const { requirements } = pool.spec.template.spec;
      assert.ok(satisfies(metadata.labels, requirements) && offersFor(types, requirements).length > 0);
    }
  });
}

test('replicas swing down and up again, and survive a trip through files', async () => {
  const workload = generate('swings', parameters);
  const total = (seconds) => {
    const replicas = new Map(
      ofKind(workload, 'ReplicaSet').map(({ metadata, spec }) => [metadata.name, spec.replicas]),
    );
    for (const scaling of workload.scalings) if (scaling.at <= seconds) replicas.set(scaling.app, scaling.replicas);
    return [...replicas.values()].reduce((a, b) => a + b);
  };
  assert.ok(total(300) < 0.8 * total(0) && total(600) > 0.9 * total(0));
  const scope = new Scope();
  writeFolder(scope.folder, workload);
  assert.deepEqual(readFolder(scope.folder), JSON.parse(JSON.stringify(workload)));
  await scope.close();
});

const pod = (uid, nodeName, ...conditions) => ({
  metadata: { uid, ownerReferences: [{ kind: 'ReplicaSet', uid: 'web' }] },
  spec: { nodeName },
  status: { conditions: conditions.map((type) => condition(type)) },
});
const ready = (uid) => pod(uid, 'node', 'Ready');
const evicted = (uid) => ({
  type: 'DELETED',
  object: pod(uid, 'node', 'DisruptionTarget'),
  previous: ready(uid),
  at: 0,
});
const scaledAway = (uid) => ({ type: 'DELETED', object: ready(uid), previous: ready(uid), at: 0 });
const created = (uid) => ({ type: 'ADDED', object: pod(uid), at: 0 });
const started = (uid, at) => ({ type: 'MODIFIED', object: ready(uid), previous: pod(uid), at });

function scores(name, replicas, events, expected) {
  test(name, () => {
    const score = new PodScore(Array.from({ length: replicas }, (_, index) => ready(index)));
    for (const event of events) score.see(event);
    const harmless = { evictions: 0, strandedPods: 0, pendingPodSeconds: 0, outages: 0, leastReadyShare: 1 };
    assert.deepEqual(score.finish(60_000), { ...harmless, ...expected });
  });
}

scores('a scale-in is no eviction and no outage', 2, [scaledAway(0), scaledAway(1)], {});
scores('a scale-up strands no pod', 2, [created('new'), started('new', 30_000)], { pendingPodSeconds: 30 });
scores('evicting both replicas at once is an outage', 2, [evicted(0), evicted(1)], { evictions: 2, outages: 1 });
scores('evicting them in turn is none', 2, [evicted(0), created('new'), started('new', 1000), evicted(1)], {
  evictions: 2,
  pendingPodSeconds: 1,
});
scores('a lone replica has no outage', 1, [evicted(0)], { evictions: 1 });
scores('a successor that is never bound is stranded', 2, [evicted(0), created('new')], {
  evictions: 1,
  strandedPods: 1,
  pendingPodSeconds: 60,
});
scores('the Ready share counts what is missing', 8, [evicted(0), evicted(1)], { evictions: 2, leastReadyShare: 0.75 });

test("a budget counts closed nodes, but not marks or a pool's own taints", () => {
  const workload = generate('pools', parameters);
  const [pools, nodes] = [ofKind(workload, 'NodePool'), ofKind(workload, 'Node')];
  const tainted = (count, effect) =>
    nodes.map((node, index) => (index < count ? { ...node, spec: { taints: [{ key: 'x', effect }] } } : node));
  assert.equal(exceedsBudget(pools, tainted(1, 'NoSchedule')), false);
  assert.equal(exceedsBudget(pools, tainted(2, 'NoSchedule')), true);
  assert.equal(exceedsBudget(pools, tainted(9, 'PreferNoSchedule')), false);
});

test('runs of different lengths are compared over the same time', () => {
  const run = (contender, settled, ...points) => ({
    contender,
    settled,
    title: '<a>',
    curve: points.map(([at, cost]) => ({ at, cost })),
  });
  const quick = run('ebb', true, [0, 8], [450, 3], [900, 9], [1800, 4]);
  const slow = run('karpenter', false, [0, 8], [3600, 6]);
  assert.equal(horizonOf([quick, slow]), 3600);
  assert.equal(horizonOf([{ ...quick, settled: false }, slow]), 1800);
  assert.equal(spent(quick, 3600), 1 + 3 / 8 + 9 / 4 + 2);
  assert.deepEqual([secondsTo(quick, 6), secondsTo(slow, 4)], [1800, undefined]);
  const svg = chart([quick, slow]);
  assert.match(svg, /Karpenter \$6\.00[^]*ebb \$4\.00/);
  assert.doesNotMatch(svg, /<a>|NaN/);
});

test.run();
