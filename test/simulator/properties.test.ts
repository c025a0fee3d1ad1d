// The simulator's shortcuts (counters, the undo log, hints, remembered failures) against doing it the slow way.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { HOSTNAME } from '../../protocol/names.ts';
import { specOf } from '../../workers/simulator/cluster.ts';
import { Hints } from '../../workers/simulator/hints.ts';
import { place } from '../../workers/simulator/place.ts';
import { generate } from '../differential/generate.ts';
import { simulate } from './simulate.ts';

/** Without images, whose worth is fixed at the snapshot. */
const CLUSTERS = [1, 2, 3, 4, 5, 6, 7, 8].map((seed) =>
  generate(seed, 12).objects.map((each) =>
    each.kind === 'Node' ? { ...each, status: { ...each.status, images: [] } } : each,
  ),
);
const clusters = fc.nat(CLUSTERS.length - 1).map((index) => CLUSTERS[index]);
const check = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 60 });
const nth = (items, index) => items[index % items.length];

/** Each changes the simulator, and returns the objects of a cluster that was that way from the start. */
const CHANGES = {
  move({ cluster, pods }, objects, node, index) {
    const [name, pod] = nth([...pods], index);
    cluster.unbind(pod);
    cluster.bind(pod, node, pod.cls.running);
    return edit(objects, 'Pod', name, (each) => ({ ...each, spec: { ...each.spec, nodeName: node.name } }));
  },
  taint({ cluster }, objects, node, index) {
    cluster.taint(node, { key: 'dedicated', value: '', effect: nth(['NoSchedule', 'PreferNoSchedule'], index) });
    const taints = [...node.taints];
    return edit(objects, 'Node', node.name, (each) => ({ ...each, spec: { taints } }));
  },
  remove({ cluster }, objects, node) {
    cluster.removeNode(node);
    return edit(objects, 'Node', node.name, () => []);
  },
  add({ cluster }, objects, _, index) {
    const model = nth([...cluster.state.tables.nodes.values()], index);
    const name = `new-${cluster.nodes.length}`;
    const labels = { ...model.labels, [HOSTNAME]: name, rack: `r${index % 6}` };
    cluster.addNode(specOf({ ...model, name, labels, taints: [], cordoned: false }, cluster.state));
    const allocatable = { ...model.allocatable, cpu: `${model.allocatable.cpu}m` };
    return [...objects, { kind: 'Node', metadata: { name, labels }, status: { allocatable } }];
  },
};
const edit = (objects, kind, name, change) =>
  objects.flatMap((each) => (each.kind === kind && each.metadata.name === name ? change(each) : each));

const steps = fc.array(fc.tuple(fc.constantFrom('move', 'move', ...Object.keys(CHANGES)), fc.nat(), fc.nat()), {
  maxLength: 15,
});
const apply = (sim, objects, some) =>
  some.reduce(
    (now, [change, node, index]) =>
      sim.cluster.open.length > 0 ? CHANGES[change](sim, now, nth(sim.cluster.open, node), index) : now,
    objects,
  );

const answersOf = ({ pods, feasible, favourites }) =>
  [...pods.keys()].map((name) => [name, feasible(name), favourites(name)]);
const booksOf = ({ cluster }) => ({
  open: cluster.open.map(({ name }) => name),
  nodes: cluster.nodes.map(({ pods, free, ...rest }) => ({
    ...rest,
    free: [...free],
    pods: pods.map(({ key }) => key),
  })),
});

test('a changed cluster answers as one built that way', () =>
  check(clusters, steps, fc.boolean(), (objects, some, warm) => {
    const sim = simulate(objects);
    if (warm) answersOf(sim);
    const changed = apply(sim, objects, some);
    assert.deepEqual(answersOf(sim), answersOf(simulate(changed)));
  }));

test('undo restores everything, at each level, even counters first made in between', () =>
  check(clusters, steps, steps, fc.nat(), (objects, outer, inner, closed) => {
    const [sim, untouched] = [simulate(objects), simulate(objects)];
    const { cluster, scheduler } = sim;
    cluster.tentatively(() => {
      apply(sim, objects, outer);
      const between = booksOf(sim);
      cluster.tentatively(() => {
        apply(sim, objects, inner);
        cluster.close(nth(cluster.nodes, closed));
        place(cluster, sim.pods.values(), (pod) => scheduler.forecast(pod));
      });
      assert.deepEqual(booksOf(sim), between);
    });
    assert.deepEqual(booksOf(sim), booksOf(untouched));
    assert.deepEqual(answersOf(sim), answersOf(untouched));
  }));

test('neither hints nor remembered failures change whether a pod fits', () =>
  check(clusters, fc.array(fc.tuple(fc.nat(), fc.nat(), steps), { maxLength: 30, size: 'max' }), (objects, turns) => {
    const [sim, hints] = [simulate(objects), new Hints()];
    const { cluster, scheduler } = sim;
    const choose = hints.chooser(scheduler, (name) => sim.nodes.get(name));
    const checked = (pod) => {
      const [node, feasible] = [choose(pod), scheduler.feasible(pod.cls, [...cluster.open])];
      assert.ok(node ? feasible.includes(node) : feasible.length === 0, `${pod.key} was given ${node?.name}`);
      return node;
    };
    for (const [pod, node, some] of turns) {
      hints.set(nth([...sim.pods.values()], pod).key, nth(cluster.nodes, node).name);
      cluster.tentatively(() => place(cluster, sim.pods.values(), checked));
      place(cluster, sim.pods.values(), checked);
      apply(sim, objects, some.slice(0, 1));
    }
  }));

test('a forecast is a node that scores highest, and every other node is feasible or has a reason', () =>
  check(clusters, steps, (objects, some) => {
    const sim = simulate(objects);
    apply(sim, objects, some);
    for (const [name, pod] of sim.pods) {
      const [forecast, favourites, feasible] = [sim.scheduler.forecast(pod), sim.favourites(name), sim.feasible(name)];
      assert.ok(forecast ? favourites.includes(forecast.name) : favourites.length === 0);
      for (const [node, { present }] of sim.nodes)
        if (present) assert.equal(!sim.refusal(name, node), feasible.includes(node));
    }
  }));

test.run();
