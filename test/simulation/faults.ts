// What can go wrong with ebb's processes and with what lies between them. Each fault heals by itself.
import { nameOf } from './cluster/read.ts';

/** A replica goes stale after 5 s, and a watch that does not open is doubted after 3 s more. */
const UNNOTICED = { snapshot: 9000 };
/** A direct read of a node's pods is up to three calls, each of which can take until it times out. */
const SLOW_READS = { ...UNNOTICED, read: 30_000 };

function during(simulation, ms, excuse, begin, end) {
  simulation.excuses.allow(ms, excuse);
  begin();
  simulation.clock.after(ms, end);
}

export function lagWatches(simulation, ms, lagMs, plural = 'all') {
  const { cache } = simulation.fleet.api;
  during(
    simulation,
    ms,
    { snapshot: lagMs },
    () => (cache.lagMs[plural] = lagMs),
    () => delete cache.lagMs[plural],
  );
}

export function failCalls(simulation, ms, how, chance) {
  const { faults } = simulation.fleet.api;
  during(
    simulation,
    ms,
    SLOW_READS,
    () => (faults[how] = chance),
    () => (faults[how] = 0),
  );
}

function failMessages(simulation, ms, how, chance) {
  const { faults } = simulation.fleet.nats;
  during(
    simulation,
    ms,
    UNNOTICED,
    () => (faults[how] = chance),
    () => (faults[how] = 0),
  );
}

function cutOff(simulation, ms, from, process) {
  const { cutOff: processes } = simulation.fleet[from];
  during(
    simulation,
    ms,
    from === 'api' ? SLOW_READS : UNNOTICED,
    () => processes.add(process),
    () => processes.delete(process),
  );
}

export const leaderOf = ({ fleet, store }) =>
  fleet.processes.get(store.find('leases', 'kube-ebb')?.spec.holderIdentity) ?? fleet.processes.get('executor');

function anyProcess(simulation) {
  const { dice, fleet } = simulation;
  return dice.chance(0.5) ? leaderOf(simulation) : dice.pick(...fleet.processes.values());
}

const aWhile = ({ dice }) => dice.pick(1000, 4000, 8000, 15_000, 40_000);

/** Each returns what it did. */
export const FAULTS = {
  crash(simulation) {
    const [process, ms] = [anyProcess(simulation), simulation.dice.pick(250, 250, 3000, 12_000)];
    simulation.excuses.allow(ms, UNNOTICED);
    simulation.fleet.crash(process, ms);
    return `${process.name} crashes for ${ms} ms`;
  },
  stop(simulation) {
    const process = leaderOf(simulation);
    process.deliver(() => process.stop.abort());
    simulation.clock.after(simulation.dice.pick(300, 5000), () => simulation.fleet.crash(process, 250));
    return `${process.name} is asked to stop, and then killed`;
  },
  hang(simulation) {
    const [process, ms] = [anyProcess(simulation), aWhile(simulation)];
    simulation.excuses.allow(ms, { ...UNNOTICED, read: ms });
    process.hang(ms);
    return `${process.name} hangs for ${ms} ms`;
  },
  cutOff(simulation) {
    const [process, ms, from] = [anyProcess(simulation), aWhile(simulation), simulation.dice.pick('api', 'nats')];
    cutOff(simulation, ms, from, process);
    return `${process.name} is cut off from ${from} for ${ms} ms`;
  },
  messages(simulation) {
    const { dice } = simulation;
    const [ms, how, chance] = [aWhile(simulation), dice.pick('lost', 'late', 'repeated'), dice.pick(0.1, 0.4, 1)];
    failMessages(simulation, ms, how, chance);
    return `${chance} of messages are ${how} for ${ms} ms`;
  },
  calls(simulation) {
    const { dice } = simulation;
    const how = dice.pick('throttled', 'lost', 'unanswered', 'unanswered', 'slow');
    const [ms, chance] = [aWhile(simulation), dice.pick(0.05, 0.2, 0.5, 1)];
    failCalls(simulation, ms, how, chance);
    return `${chance} of calls are ${how} for ${ms} ms`;
  },
  lag(simulation) {
    const { dice, store } = simulation;
    const kindsOfKarpenter = store.find('provisioners', 'default')
      ? ['machines', 'provisioners']
      : ['nodeclaims', 'nodepools'];
    const plural = dice.pick('all', 'all', 'pods', 'pods', 'nodes', 'poddisruptionbudgets', ...kindsOfKarpenter);
    const [ms, lagMs] = [dice.pick(5000, 20_000, 40_000), dice.pick(1000, 6000, 30_000)];
    lagWatches(simulation, ms, lagMs, plural);
    return `watches of ${plural} lag by ${lagMs} ms for ${ms} ms`;
  },
  brokenWatches({ fleet, dice, excuses }) {
    const compact = dice.chance(0.5);
    excuses.allow(1000, UNNOTICED);
    fleet.api.cache.break({ compact });
    return compact ? 'watches break, and cannot resume' : 'watches break';
  },
  /** The standby takes a new Lease at once, while the leader has yet to learn that it lost the old one. */
  twoLeaders(simulation) {
    const { store, fleet, excuses, clock } = simulation;
    const lease = store.find('leases', 'kube-ebb');
    if (!fleet.processes.has('standby')) fleet.start('executor', 'standby');
    if (lease) store.remove(lease);
    excuses.contestedAt = clock.now();
    return `somebody deletes the Lease${lease ? ` ${nameOf(lease)}` : ''}`;
  },
};
