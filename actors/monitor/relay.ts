// Tells each cluster that drifts in stages where the others stand, so that none needs the right to hear another.
import type { StageReport } from '../../protocol/policy/history.ts';
import { compareText } from '../../protocol/selectors.ts';
import { EVERY_CLUSTER, STAGE_MS, subjects } from '../../protocol/subjects.ts';
import type { Bus } from '../runtime/bus.ts';
import type { Clock } from '../runtime/clock.ts';
import type { MonitorOptions } from './index.ts';

const MOST_CLUSTERS = 2000;
/** A halt must not end only because its cluster has fallen silent. But one that was retired cannot be resumed. */
const HALT_OUTLASTS_MS = 24 * 3_600_000;

/** One for all the clusters of a process. It listens to the fleet from when the first of them reports, for good. */
export class Relay {
  readonly #heard = new Map<string, { report: StageReport; at: number }>();
  #listeningSince: number | undefined;

  /** Answers each of the cluster's reports with everybody's. */
  async serve({ cluster, bus, clock, signal }: MonitorOptions): Promise<void> {
    for await (const _ of bus.subscribe(subjects.stage(cluster), { signal, limit: 1 })) {
      if (this.#listeningSince === undefined) void this.#listen(bus, clock);
      // A halt could be missing until all have had time to speak, and for good if NATS refuses it the fleet's reports.
      if (clock.now() - this.#listeningSince! > STAGE_MS.every && this.#heard.has(cluster))
        bus.publish(subjects.stages(cluster), { clusters: this.#current(clock.now()) });
      await clock.sleep(STAGE_MS.every / 2, signal);
    }
  }

  async #listen(bus: Bus, clock: Clock): Promise<void> {
    this.#listeningSince = clock.now();
    const options = { signal: new AbortController().signal, limit: MOST_CLUSTERS };
    for await (const report of bus.subscribe(subjects.stage(EVERY_CLUSTER), options)) {
      if (this.#heard.has(report.cluster) || this.#heard.size < MOST_CLUSTERS)
        this.#heard.set(report.cluster, { report, at: clock.now() });
    }
  }

  #current(now: number): StageReport[] {
    for (const [cluster, { report, at }] of this.#heard)
      if (now - at > (report.state === 'halted' ? HALT_OUTLASTS_MS : STAGE_MS.silence)) this.#heard.delete(cluster);
    return [...this.#heard.values()].map(({ report }) => report).sort((a, b) => compareText(a.cluster, b.cluster));
  }
}
