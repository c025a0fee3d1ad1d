// A Kubernetes cluster with Karpenter or an autoscaler, on virtual time. Every controller looks at everything soon after any change.
import { priceOf } from '../../../deploy/lab/provider/offers.ts';
import { parseKwok } from '../../../protocol/prices/kwok.ts';
import { runAutoscaler } from './autoscaler.ts';
import { updateBudgets } from './disruption.ts';
import { runKarpenter } from './karpenter.ts';
import { poolsIn } from './pools.ts';
import { Scheduler } from './scheduler.ts';
import { Store } from './store.ts';
import { runControllers, runKubelets } from './workloads.ts';

const REACTS_MS = 40;

/** A time may be a function of the object. */
const USUAL = {
  podStartMs: 1000,
  podStopMs: 500,
  launchMs: 300,
  bootMs: 3000,
  shutdownMs: 1000,
  provisionMs: 5000,
  /** How long a drained plain node stands before its autoscaler takes it. */
  unneededMs: 5000,
  mostBindMs: 50,
  /** How often the scheduler ignores its scores. */
  whimsy: 0,
  controllersRun: true,
  neverReady: false,
  soldOut: (_labels) => false,
};

export class Cluster {
  readonly clock;
  readonly dice;
  readonly store;
  readonly types;
  readonly zones;
  readonly settings;
  readonly scheduler = new Scheduler(this);
  /** Tells of a change to pods or room that is none of ebb's doing. */
  readonly disturb;
  readonly #waits = new Map();
  #due = false;

  constructor({ clock, dice, catalog, settings, disturb }) {
    [this.clock, this.dice, this.disturb] = [clock, dice, disturb];
    this.settings = { ...USUAL, ...settings };
    this.types = parseKwok('catalog', catalog);
    this.zones = [...new Set(this.types.flatMap(({ offerings }) => offerings.map(({ zone }) => zone)))];
    this.store = new Store(clock);
    this.store.listen(({ plural }) => plural !== 'leases' && this.wake());
  }

  /** In whole micro-dollars; `undefined` for a type that is not in the catalog. */
  priceOf = ({ metadata }) => Math.round(1e6 * priceOf(this.types, metadata.labels)) || undefined;

  /** Of Karpenter's APIs, only that of its pools. */
  serves = (apiVersion) =>
    !apiVersion.startsWith('karpenter.sh/') || poolsIn(this.store).some((pool) => pool.apiVersion === apiVersion);

  wake = () => {
    if (!this.#due) this.clock.after(REACTS_MS, () => this.#reconcile());
    this.#due = true;
  };

  /** Whether `ms` have passed since this was first asked. The controllers look again when they have. */
  waited = (object, what, ms) => {
    const key = `${object.metadata.uid} ${what}`;
    if (!this.#waits.has(key)) {
      const length = typeof ms === 'function' ? ms(object) : ms;
      this.#waits.set(key, this.clock.now() + length);
      if (length < Infinity) this.clock.after(length, this.wake);
    }
    return this.clock.now() >= this.#waits.get(key);
  };

  waitAgain = (object, what) => this.#waits.delete(`${object.metadata.uid} ${what}`);

  #reconcile() {
    this.#due = false;
    if (this.settings.controllersRun) runControllers(this);
    this.scheduler.run();
    runKubelets(this);
    updateBudgets(this);
    if (this.store.find('groups', 'default')) runAutoscaler(this);
    else runKarpenter(this);
  }
}
