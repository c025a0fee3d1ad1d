// All that `ebb top` knows, kept current from NATS.
import { setMaxListeners } from 'node:events';
import type { NodeList, Status } from '../../../protocol/events.ts';
import { compareText } from '../../../protocol/selectors.ts';
import { EVERY_CLUSTER, REPORT_MS, subjects, type Happening } from '../../../protocol/subjects.ts';
import type { NatsBus } from '../../runtime/bus.ts';
import { systemClock as clock } from '../../runtime/clock.ts';
import { every } from '../../runtime/every.ts';
import { happeningsOn } from '../happenings.ts';
import { noMonitor, type Server } from '../servers.ts';

const MOST_EVENTS = 200;
const EVENTS_SINCE_MS = 3_600_000;
const [SETTLE_MS, PATIENCE_MS] = [200, REPORT_MS + 500];

const collator = new Intl.Collator('en', { numeric: true });

export type Heard = { status: Status; heardAt: number; events: Happening[] };

/** What a frame is drawn from. `nodes` are those of the `chosen` cluster, once they have come. */
export type Fleet = { clusters: Heard[]; chosen?: Heard | undefined; nodes?: NodeList | undefined; connected: boolean };

export class Watch implements Fleet {
  nodes: NodeList | undefined;
  readonly #buses: NatsBus[] = [];
  readonly #statuses = new Map<string, { status: Status; heardAt: number; bus: NatsBus }>();
  readonly #events = new Map<string, Happening[]>();
  readonly #closing = new AbortController();
  #choice?: { cluster: string; stop: AbortController };

  static async open(servers: Server[]): Promise<Watch> {
    const watch = new Watch();
    setMaxListeners(0, watch.#closing.signal);
    try {
      for (const server of servers) watch.#listen(await server.connect(), server.clusters);
      return watch;
    } catch (error) {
      await watch.close();
      throw error;
    }
  }

  get clusters(): Heard[] {
    return [...this.#statuses]
      .sort(([a], [b]) => compareText(a, b))
      .map(([name, { status, heardAt }]) => ({ status, heardAt, events: this.#events.get(name) ?? [] }));
  }

  get chosen(): Heard | undefined {
    return this.clusters.find(({ status }) => status.cluster === this.#choice?.cluster);
  }

  get connected(): boolean {
    return this.#buses.every(({ connected }) => connected);
  }

  /** Nodes are asked for one cluster at a time, since a large one's come to megabytes. */
  choose(cluster: string): void {
    if (cluster === this.#choice?.cluster) return;
    this.#choice?.stop.abort();
    [this.#choice, this.nodes] = [{ cluster, stop: new AbortController() }, undefined];
    const [{ bus }, { signal }] = [this.#statuses.get(cluster)!, this.#choice.stop];
    void each(bus.subscribe(subjects.nodes(cluster), { signal, limit: 1 }), (list) => {
      this.nodes = { ...list, nodes: list.nodes.sort((a, b) => collator.compare(a.name, b.name)) };
    });
    void every(REPORT_MS, clock, signal, () => bus.publish(subjects.nodesWanted(cluster), {}));
  }

  /** Resolves once there is enough for a still picture. */
  async firstPicture(): Promise<void> {
    for (let waited = 0; waited < PATIENCE_MS && !this.nodes; waited += SETTLE_MS) await clock.sleep(SETTLE_MS);
    if (this.#statuses.size === 0) throw noMonitor();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#choice?.stop.abort();
    await Promise.all(this.#buses.map((bus) => bus.close()));
  }

  #listen(bus: NatsBus, clusters: string[] | undefined): void {
    const { signal } = this.#closing;
    this.#buses.push(bus);
    for (const scope of clusters ?? ([EVERY_CLUSTER] as const)) {
      void each(bus.subscribe(subjects.status(scope), { signal }), (status) => {
        this.#statuses.set(status.cluster, { status, heardAt: clock.now(), bus });
        if (!this.#choice) void this.#chooseFirst();
      });
    }
    bus.publish(subjects.statusWanted(), {});
    const since = clock.now() - EVENTS_SINCE_MS;
    void each(happeningsOn(bus, { clusters, since, follow: true, signal }), (happening) => {
      const events = this.#events.get(happening.event.cluster) ?? [];
      if (events.push(happening) > MOST_EVENTS) events.shift();
      this.#events.set(happening.event.cluster, events);
    });
  }

  /** Monitors answer together, in any order. */
  async #chooseFirst(): Promise<void> {
    await clock.sleep(SETTLE_MS, this.#closing.signal);
    if (!this.#choice && !this.#closing.signal.aborted) this.choose(this.clusters[0]!.status.cluster);
  }
}

async function each<Item>(items: AsyncIterable<Item>, take: (item: Item) => unknown): Promise<void> {
  for await (const item of items) take(item);
}
