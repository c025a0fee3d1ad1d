// One run: a cluster, a fleet and the checks, on one virtual clock and one stream of chance.
import { diceFrom } from '../differential/dice.ts';
import { VirtualClock } from '../support/clock.ts';
import { NOW } from '../support/objects.ts';
import { Auditor } from './checks/auditor.ts';
import { Controls } from './checks/controls.ts';
import { Excuses } from './checks/excuses.ts';
import { Cluster } from './cluster/cluster.ts';
import { EarlierStage } from './fleet/earlier-stage.ts';
import { Fleet } from './fleet/fleet.ts';
import { describe } from './trace.ts';

export class Violation extends Error {}

/** A Weyl sequence through MurmurHash3's finalizer. */
export function diceOfSeed(seed: number) {
  let state = Math.imul(seed, 0x2c1b3c6d);
  return diceFrom(() => {
    let mixed = (state = (state + 0x9e3779b9) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  });
}

export class Simulation {
  readonly clock;
  readonly excuses;
  readonly earlierStage;
  readonly dice;
  readonly cluster;
  readonly store;
  readonly fleet;
  readonly dryRun;
  /** ebb's configuration, as in its file. */
  config;
  /** How many commands of a person's are still running. */
  busy = 0;
  readonly trace: string[] = [];
  /** ebb's changes to anything but its Lease, each with the time `at` which it landed. */
  readonly writes = [];
  /** The executors' events, and their latest report. */
  readonly heard = { decision: [], progress: [], report: undefined };
  #violation;

  /** A cluster that runs `beside` another shares its clock and its bus. */
  constructor({
    objects,
    catalog,
    settings = {},
    config = {},
    name = 'simulated',
    beside,
    dryRun = false,
    dice = diceOfSeed(0),
  }) {
    this.clock = beside?.clock ?? new VirtualClock(NOW);
    this.excuses = new Excuses(this.clock);
    const { clock, note, fail, disturb } = this;
    const cluster = (this.cluster = new Cluster({ clock, dice, catalog, settings, disturb }));
    const { store } = cluster;
    [this.dice, this.store, this.dryRun, this.config] = [dice, store, dryRun, config];
    clock.jitter = () => dice.between(0, 999) / 1000;
    for (const object of objects.flat(Infinity)) if (object) store.create(object);
    this.fleet = new Fleet({
      name,
      nats: beside?.fleet.nats,
      cluster,
      config,
      dryRun,
      note,
      fail,
      overhear: (subject, body) => this.#overhear(subject, body),
    });
    store.listen((change) => {
      const line = describe(change);
      if (line) this.note(line);
      if (change.caller && change.plural !== 'leases') this.writes.push({ ...change, at: clock.now() });
    });
    this.earlierStage = new EarlierStage(clock, this.fleet.nats);
    new Auditor(this).watch();
    new Controls(this).watch();
  }

  note = (line) => void this.trace.push(`${((this.clock.now() - NOW) / 1000).toFixed(3).padStart(9)} ${line}`);

  fail = (message) => {
    this.note(`VIOLATION ${message}`);
    this.#violation ??= new Violation(message);
  };

  uphold = (guarantee, condition, message) => condition || this.fail(`guarantee ${guarantee}: ${message}`);

  disturb = (what) => {
    this.note(`* ${what}`);
    this.excuses.disturbedAt = this.clock.now();
  };

  start() {
    for (const role of ['ingest', 'selectors', 'executor']) this.fleet.start(role);
    if (this.config.stages) this.fleet.start('monitor');
    return this;
  }

  reload(config) {
    this.fleet.configure((this.config = config));
  }

  /** Resolves to whether `isDone` came true within `ms`. Throws soon after a guarantee is broken. */
  async run(ms, isDone = () => false) {
    for (const end = this.clock.now() + ms; !isDone();) {
      if (this.clock.now() >= end) return false;
      await this.clock.rush(Math.min(1000, end - this.clock.now()));
      if (this.#violation) throw this.#violation;
    }
    return true;
  }

  #overhear(subject, body) {
    const topic = subject.split('.').at(-1);
    if (topic === 'report') this.heard.report = body;
    else this.heard[topic]?.push(body);
  }
}
