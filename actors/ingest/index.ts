// Watches one cluster and publishes it. Nothing goes out until every kind has been listed.
import type { Policy } from '../../protocol/cluster/facts.ts';
import type { Catalog } from '../../protocol/cluster/prices.ts';
import { ONLY } from '../../protocol/cluster/state.ts';
import { stamp } from '../../protocol/events.ts';
import { KIND_NAMES } from '../../protocol/kubernetes/kinds.ts';
import { HEARTBEAT_MS, REPORT_MS, subjects } from '../../protocol/subjects.ts';
import { machinesOf } from '../../workers/rules/machines.ts';
import type { KubeClient } from '../kubernetes/client.ts';
import { Reflector } from '../kubernetes/reflector.ts';
import { sourceOf } from '../kubernetes/sources.ts';
import type { Bus } from '../runtime/bus.ts';
import type { Clock } from '../runtime/clock.ts';
import type { ActorOptions } from '../runtime/clusters.ts';
import { every } from '../runtime/every.ts';
import type { Log } from '../runtime/log.ts';
import { Mailbox } from '../runtime/mailbox.ts';
import { Feed } from './feed.ts';
import { inventoryOf } from './inventory.ts';
import { Ledger } from './ledger.ts';
import { answerForNodes } from './node-list.ts';
import { shareStages } from './stages.ts';

/** A change after a quiet spell goes at once. Those that follow it within this time share a frame. */
const BATCH_MS = 50;
/** Each frame costs every role a little. With many clusters, those in which nothing is under way send fewer. */
const CALM_BATCH_MS = 500;
/** A large page outlives the young generation, and collecting it then means marking every other cluster too. */
const SMALL_PAGE = 200;
/** Watches break and mend all the time. Only a doubt that lasts is worth a line in the log. */
const WARN_AFTER_MS = 3000;

export type IngestOptions = {
  cluster: string;
  kube: KubeClient;
  bus: Bus;
  clock: Clock;
  log: Log;
  signal: AbortSignal;
  /** Where ebb keeps its ConfigMap. */
  namespace: string;
  catalog: Catalog;
  policy: Policy;
  /** The same, as of now, if it can be reloaded. */
  latestPolicy?: () => Policy;
  /** Whether the process serves many clusters. */
  isCrowded?: () => boolean;
  onProblem?: ActorOptions['onProblem'];
};

export const runIngest = (options: IngestOptions): Promise<void> => new Ingest(options).run();

class Ingest {
  readonly #options: IngestOptions;
  readonly #due = new Mailbox<'due'>(1);
  readonly #ledger = new Ledger(
    () => this.#due.put('due'),
    () => this.#options.clock.now(),
  );
  readonly #feed: Feed;
  readonly #reflectors;
  #started = false;
  #fullWanted = true;
  #trouble?: { since: number; logged: boolean };
  #inventory?: { asOf: string; figures: ReturnType<typeof inventoryOf> };

  constructor(options: IngestOptions) {
    const { cluster, kube, bus, clock, namespace, catalog, policy } = options;
    this.#options = options;
    this.#feed = new Feed(cluster, bus, clock);
    const pageSize = options.isCrowded?.() ? SMALL_PAGE : undefined;
    this.#reflectors = KIND_NAMES.map(
      (kind) => new Reflector(kube, clock, { ...sourceOf(kind, namespace), pageSize }, this.#ledger.sinkFor(kind)),
    );
    this.#ledger.write({ table: 'catalog', key: ONLY, fact: catalog });
    this.#ledger.write({ table: 'departures', key: ONLY, fact: clock.now() });
    this.#ledger.write({ table: 'policy', key: ONLY, fact: policy });
  }

  async run(): Promise<void> {
    const { clock, signal, latestPolicy } = this.#options;
    const reload = () => latestPolicy && this.#ledger.write({ table: 'policy', key: ONLY, fact: latestPolicy() });
    try {
      await Promise.all([
        ...this.#reflectors.map((reflector) => reflector.run(signal)),
        this.#publishWhenDue(),
        this.#hearRequests(),
        answerForNodes(this.#options, () => (this.#started ? this.#ledger.state : undefined)),
        shareStages(this.#options, this.#ledger, () => this.#started && this.#doubt() === undefined),
        latestPolicy && every(HEARTBEAT_MS, clock, signal, reload),
        every(HEARTBEAT_MS, clock, signal, () => this.#due.put('due')).finally(() => this.#due.close()),
        every(REPORT_MS, clock, signal, () => this.#publishInventory()),
      ]);
    } finally {
      if (this.#started) this.#feed.sendChanges([], 'the ingest has stopped');
    }
  }

  async #publishWhenDue(): Promise<void> {
    const { clock, signal, isCrowded } = this.#options;
    for await (const _ of this.#due) {
      const doubt = this.#doubt();
      this.#tell(doubt);
      if (this.#ledger.complete) this.#publish(doubt);
      const calm = isCrowded?.() && !machinesOf(this.#ledger.state).some(({ record }) => record);
      await clock.sleep(calm ? CALM_BATCH_MS : BATCH_MS, signal);
    }
  }

  #publish(doubt: string | undefined): void {
    const { state } = this.#ledger;
    const changes = this.#ledger.takeChanges();
    if (this.#started) this.#feed.sendChanges(changes, doubt);
    if (this.#fullWanted && this.#feed.maySendAll) {
      this.#fullWanted = false;
      this.#feed.sendAll(state.contents(), doubt);
    }
    if (this.#started) return;
    this.#started = true;
    this.#options.log.info({ nodes: state.tables.nodes.size, pods: state.pods.size }, 'read the cluster');
    this.#publishInventory();
  }

  async #hearRequests(): Promise<void> {
    const { cluster, bus, signal } = this.#options;
    for await (const _ of bus.subscribe(subjects.snapshotWanted(cluster), { signal })) {
      this.#fullWanted = true;
      this.#due.put('due');
    }
  }

  #publishInventory(): void {
    if (!this.#started) return;
    const { cluster, bus, clock } = this.#options;
    // A budget's schedule can change it on any minute.
    const asOf = `${this.#feed.revision}/${Math.floor(clock.now() / 60_000)}`;
    if (this.#inventory?.asOf !== asOf)
      this.#inventory = { asOf, figures: inventoryOf(this.#ledger.state, clock.now()) };
    bus.publish(subjects.inventory(cluster), { ...stamp(cluster, clock.now()), ...this.#inventory.figures });
  }

  /** A failure says more than "listing" does, so it comes first. */
  #doubt(): string | undefined {
    const reflector = this.#reflectors.find(({ failed }) => failed) ?? this.#reflectors.find(({ doubt }) => doubt);
    return reflector?.doubt ?? this.#ledger.doubt;
  }

  #tell(doubt: string | undefined): void {
    const { clock, log, onProblem } = this.#options;
    const failing = this.#reflectors.some(({ failed }) => failed);
    onProblem?.(doubt, failing);
    if (doubt === undefined) {
      if (this.#trouble?.logged) log.info('the state is current again');
      this.#trouble = undefined;
      return;
    }
    const merelyListing = !this.#ledger.complete && !failing;
    if (merelyListing) return;
    this.#trouble ??= { since: clock.now(), logged: false };
    if (this.#trouble.logged || clock.now() - this.#trouble.since < WARN_AFTER_MS) return;
    this.#trouble.logged = true;
    log.warn(`holding off, and still trying: ${doubt}`);
  }
}
