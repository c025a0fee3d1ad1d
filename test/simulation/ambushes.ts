// Races and temptations that chance seldom brings about, each set up by hand. They are the first seeds, and the same checks judge them.
import { CORDON_TAINT, DO_NOT_DISRUPT, MARK_TAINT, RECORD, ZONE } from '../../protocol/names.ts';
import { machine, pod, pool, workload } from '../support/objects.ts';
import { isDraining, nameOf, recordOf, setConditions, setTaint } from './cluster/read.ts';
import { failCalls, lagWatches, leaderOf } from './faults.ts';
import { bindOptedOutPod, optOut } from './meddling.ts';
import { BARGAIN, CATALOG } from './scenario.ts';
import { beforeTaint, evictions, MINUTE, onlyDrift, SECOND, SMALL, until, writesOf } from './support.ts';

const drifted = (name, options = {}) => machine(name, { drifted: true, ...options });
const oneToMove = [onlyDrift('1'), drifted('old'), machine('b'), workload('web', ['old'])];
const twoToMove = [onlyDrift('1'), drifted('a'), drifted('b'), machine('c')];

const firstEviction = (simulation) => until(simulation, MINUTE, () => evictions(simulation).length > 0);
const firstLaunch = (simulation) => until(simulation, MINUTE, () => writesOf(simulation, 'create', 'nodeclaims')[0]);
const drift = ({ store }, name) => setConditions(store, store.get('nodeclaims', name), { Drifted: true });
const lagPods = (simulation) => lagWatches(simulation, MINUTE, 30 * SECOND, 'pods');

const unseenOptOut = (simulation) =>
  beforeTaint(simulation, () => {
    lagPods(simulation);
    bindOptedOutPod(simulation.store, simulation.store.get('nodes', 'old'));
  });

const crashAtGiveBack = (bringAbout) => ({
  objects: [twoToMove, workload('web', ['a', 'b'])],
  settings: { podStartMs: 20 * SECOND },
  async play(simulation) {
    const { store, fleet } = simulation;
    beforeTaint(simulation, () => lagPods(simulation));
    await firstEviction(simulation);
    const leader = leaderOf(simulation);
    fleet.api.slowMs.configmaps = SECOND;
    store.listen(({ plural, before, after }) => {
      if (plural === 'nodes' && isDraining(before) && !isDraining(after) && !leader.dead) fleet.crash(leader, 250);
    });
    bringAbout(leader);
    optOut(store, store.get('nodes', evictions(simulation)[0].before.spec.nodeName));
  },
});

export const AMBUSHES = {
  'a pod that opts out binds unseen, just before the taint': { objects: oneToMove, play: unseenOptOut },

  'the same, to an empty node': { objects: [onlyDrift('1'), drifted('old')], play: unseenOptOut },

  'a cordon lands between the read and the write of the taint': {
    objects: oneToMove,
    play: ({ store, fleet }) =>
      beforeTaint({ fleet }, () => setTaint(store, store.get('nodes', 'old'), CORDON_TAINT, 'NoSchedule')),
  },

  'the write of the taint is never answered': {
    objects: oneToMove,
    play: (simulation) => beforeTaint(simulation, () => failCalls(simulation, 1, 'unanswered', 1)),
  },

  'a veto gives a half-drained node back, and the executor dies at once, while watches lag': crashAtGiveBack(() => {}),

  'the same, at a stop': crashAtGiveBack((leader) => leader.stop.abort()),

  "another leader's taint takes the same place in the budget": {
    objects: [twoToMove, workload('web', ['a']), workload('api', ['b'])],
    settings: { podStopMs: 10 * SECOND },
    play({ store, clock, excuses, fleet }) {
      const taintTheOther = () => {
        const [first, second] = store.all('nodes').toSorted((one) => (isDraining(one) ? -1 : 0));
        const annotations = { [RECORD]: JSON.stringify({ ...recordOf(first), id: 'theirs', since: clock.now() }) };
        excuses.contestedAt = clock.now();
        store.update(second, { metadata: { annotations }, spec: { taints: first.spec.taints } });
      };
      beforeTaint({ fleet }, () => clock.after(100, taintTheOther));
    },
  },

  'the Lease alone cannot be reached': {
    objects: [twoToMove, workload('web', ['a', 'b'])],
    settings: { podStartMs: 25 * SECOND },
    async play(simulation) {
      await firstEviction(simulation);
      simulation.fleet.api.slowMs.leases = MINUTE;
      await simulation.run(40 * SECOND);
      simulation.fleet.api.slowMs.leases = 0;
    },
  },

  'the ingest hangs while an eviction is throttled': {
    objects: oneToMove,
    play(simulation) {
      const { api, processes } = simulation.fleet;
      const spy = ({ verb }) => {
        if (verb !== 'evict' || !api.spies.delete(spy)) return;
        processes.get('ingest').hang(20 * SECOND);
        failCalls(simulation, 7 * SECOND, 'throttled', 1);
      };
      api.spies.add(spy);
    },
  },

  'a node opts out while the replacement that it was to pay for boots': {
    objects: [pool(), machine('a', SMALL), machine('b', SMALL), workload('web', ['a', 'b'], { cpu: 1.5 })],
    settings: { bootMs: 10 * SECOND },
    async play(simulation) {
      await firstLaunch(simulation);
      optOut(simulation.store, simulation.store.get('nodes', 'b'));
    },
  },

  'room turns up while a replacement boots': {
    objects: [onlyDrift('1'), drifted('old'), workload('web', ['old'])],
    settings: { bootMs: 20 * SECOND },
    async play(simulation) {
      await firstLaunch(simulation);
      for (const object of machine('extra')) simulation.store.create(object);
    },
  },

  'the scheduler would give a small pod the only room of a large one': {
    objects: [
      [onlyDrift('1'), drifted('old'), machine('roomy', SMALL), machine('tight', SMALL)],
      [workload('small', ['old'], { cpu: 0.9 }), workload('large', ['old'], { cpu: 1.8 })],
      workload('anchor', ['tight'], { cpu: 1 }),
    ],
  },

  'a node drifts while the controllers are slow to make a successor': {
    objects: [
      [onlyDrift('2'), drifted('a', SMALL), machine('b', SMALL), machine('spare', SMALL)],
      [workload('web', ['a'], { cpu: 1.5 }), workload('api', ['b'], { cpu: 1.5 })],
    ],
    settings: { controllersRun: false },
    async play(simulation) {
      await firstEviction(simulation);
      drift(simulation, 'b');
      await simulation.run(30 * SECOND);
      simulation.cluster.settings.controllersRun = true;
      simulation.cluster.wake();
    },
  },

  'a node drifts that is the only place for the successor of a pod that is still stopping': {
    objects: [
      [onlyDrift('2'), drifted('a'), machine('next'), machine('far', { zone: 'zone-b' })],
      workload('db', ['a'], { kind: 'StatefulSet', spec: { nodeSelector: { [ZONE]: 'zone-a' } } }),
      workload('web', ['next']),
    ],
    settings: { podStopMs: MINUTE },
    async play(simulation) {
      await firstEviction(simulation);
      setTaint(simulation.store, simulation.store.get('nodes', 'next'), MARK_TAINT, 'PreferNoSchedule');
      drift(simulation, 'next');
    },
  },

  'the watch of pods lags while two replicas leave one node': {
    objects: [onlyDrift('1'), drifted('old'), machine('b'), workload('web', ['old', 'old'])],
    settings: { podStartMs: 10 * SECOND },
    play: (simulation) => beforeTaint(simulation, () => lagPods(simulation)),
  },

  'a node is ready to drain while the taint of the one that overtook it is unseen': {
    objects: [
      onlyDrift('1'),
      ['zone-a', 'zone-b'].map((zone) => [
        drifted(zone, { zone }),
        workload(zone, [zone], { spec: { nodeSelector: { [ZONE]: zone } } }),
      ]),
    ],
    async play(simulation) {
      const { store, clock } = simulation;
      await firstLaunch(simulation);
      const [first] = store
        .all('nodes')
        .map(recordOf)
        .toSorted((a, b) => a.since - b.since);
      store.listen(({ plural, before, after }) => {
        if (plural === 'nodes' && !before && nameOf(after) === first.launch[0].name)
          store.create(pod('squatter', { node: nameOf(after), cpu: 2 }));
      });
      beforeTaint(simulation, () => {
        lagWatches(simulation, MINUTE, 30 * SECOND, 'nodes');
        clock.after(SECOND, () => store.remove(store.get('pods', 'squatter')));
      });
    },
  },

  'every node that is due has a veto, and a mark is left over': {
    objects: [
      [onlyDrift('100%'), machine('roomy', { taints: [{ key: MARK_TAINT, effect: 'PreferNoSchedule' }] })],
      [pool('theirs', { adopted: false }), drifted('a', { pool: 'theirs' })],
      [drifted('b'), workload('precious', ['b'], { annotations: { [DO_NOT_DISRUPT]: 'true' } })],
      [drifted('c'), pod('bare', { node: 'c' })],
      [drifted('d'), workload('foreign', ['d'], { spec: { schedulerName: 'another' } })],
    ],
  },

  'a node could be had for less, but not for a tenth less': {
    objects: [
      pool(),
      machine('a', { type: 'large', cpu: 8 }),
      workload('web', ['a'], { cpu: 7 }),
      // Among many pods one eviction weighs little, so only the tenth is in the way.
      [
        machine('b', SMALL),
        workload('many', Array(20).fill('b'), { cpu: '90m', annotations: { [DO_NOT_DISRUPT]: 'true' } }),
      ],
    ],
    catalog: [...CATALOG, BARGAIN],
  },

  'a dry run has work to do': { objects: oneToMove, dryRun: true },
};
