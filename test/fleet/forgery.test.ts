// An executor whose selectors lie. The simulation's auditor checks every guarantee at every write.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { Deprovisioner, Reason } from '../../protocol/command.ts';
import { INSTANCE_TYPE } from '../../protocol/names.ts';
import { subjects } from '../../protocol/subjects.ts';
import { scenarioOf } from '../simulation/scenario.ts';
import { diceOfSeed, Simulation } from '../simulation/simulation.ts';
import { ZONES } from '../support/objects.ts';

const SEEDS = Number(process.env.SEEDS ?? 12);
const ODD = ['', '__proto__', 'constructor', '../x', 'nothing'];

function forged({ dice, store, cluster }, basedOn) {
  const nodes = store.all('nodes').map(({ metadata: { name, uid } }) => ({ name, uid }));
  const either = (real) => (dice.chance(0.9) && real.length > 0 ? dice.pick(...real) : dice.pick(...ODD));
  const namesOf = (plural) => store.all(plural).map(({ metadata }) => metadata.name);
  const launch = () => ({
    name: dice.chance(0.9) ? `new-${dice.between(0, 3)}` : either(namesOf('nodes')),
    pool: either(namesOf('nodepools')),
    instanceType: dice.chance(0.3) ? null : either(cluster.types.map(({ name }) => name)),
    alternatives: dice.chance(0.2) ? [either(cluster.types.map(({ name }) => name))] : [],
    zone: either(ZONES),
    capacityType: either(['on-demand', 'on-demand', 'spot']),
    price: dice.pick(null, 0, -1e9, 1),
    labels: dice.chance(0.2) ? { [INSTANCE_TYPE]: 'the-dearest' } : {},
    requests: { cpu: dice.pick(-1, 0, 8000, 1e15), memory: 2 ** 36, pods: 110 },
  });
  const node = () => (dice.chance(0.9) && nodes.length > 0 ? dice.pick(...nodes) : { name: either([]), uid: '' });
  const command = () => ({
    reason: dice.pick(...Reason.options),
    remove: dice.times(1, 2, node),
    launch: dice.times(0, 2, launch),
    moves: dice.times(0, 2, () => ({ pod: `default/${either(namesOf('pods'))}`, to: node().name })),
    unplaced: [],
  });
  const marks = dice.times(0, 3, () => node().name);
  return {
    from: dice.pick(...Deprovisioner.options),
    basedOn,
    commands: dice.times(1, 6, command),
    marks,
    eligible: -1,
    kept: [],
  };
}

test('forged and replayed proposals break no guarantee, and crash nothing', async () => {
  let admitted = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const simulation = new Simulation({ ...scenarioOf(diceOfSeed(seed)), dryRun: false });
    const { dice, fleet, heard } = simulation;
    fleet.start('executor');
    const bus = fleet.nats.busOf(fleet.start('ingest'));
    let basedOn = { epoch: '', revision: 0 };
    void (async () => {
      const updates = bus.subscribe(subjects.snapshot('simulated'), { signal: new AbortController().signal });
      for await (const { epoch, revision } of updates) basedOn = { epoch, revision };
    })();
    const sent = [];
    for (let second = 0; second < 60; second++) {
      sent.push(forged(simulation, basedOn));
      for (const proposal of [dice.pick(...sent), sent.at(-1)]) bus.publish(subjects.proposals('simulated'), proposal);
      await simulation.run(1000).catch((error) => assert.fail(`seed ${seed}: ${error.message}`));
    }
    const unlisted = heard.decision.flatMap(({ launches }) => launches).filter(({ price }) => !(price > 0));
    assert.deepEqual(unlisted, [], `seed ${seed} bought a machine that is not in the catalog`);
    admitted += heard.decision.length;
  }
  assert.ok(admitted >= SEEDS, 'an executor that admits nothing breaks no guarantee either');
});

test.run();
