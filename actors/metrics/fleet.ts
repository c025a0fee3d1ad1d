// The clusters' metrics. They come from the monitoring subjects, as any other client of NATS could make them.
import type { Registry } from 'prom-client';
import type { Status } from '../../protocol/events.ts';
import { MOST_CLUSTERS } from '../../protocol/presence.ts';
import { EVERY_CLUSTER, REPORT_MS, subjects, type Subject } from '../../protocol/subjects.ts';
import type { Bus } from '../runtime/bus.ts';
import type { Clock } from '../runtime/clock.ts';
import { registerCounters, Tally } from './counters.ts';
import { registerGauges } from './gauges.ts';

const STALE_MS = 5 * REPORT_MS;
/** A cluster that has fallen silent is shown as down for this long, so that an alert can fire. */
const FORGET_MS = 3_600_000;

type Known = { tally: Tally; status?: Status; heardAt: number };
export type FleetMetricsOptions = { bus: Bus; clock: Clock; signal: AbortSignal; only?: string | undefined };

export async function exportFleet(registry: Registry, { bus, clock, signal, only }: FleetMetricsOptions) {
  const clusters = new Map<string, Known>();
  function each<Value>(of: (known: Known) => Value): [string, Value][] {
    for (const [name, { heardAt }] of clusters) if (clock.now() - heardAt > FORGET_MS) clusters.delete(name);
    return [...clusters].map(([name, known]) => [name, of(known)]);
  }
  registerGauges(registry, () =>
    each(({ status, heardAt }) => (clock.now() - heardAt > STALE_MS ? undefined : status)),
  );
  registerCounters(registry, () => each(({ tally }) => tally));

  async function follow<Body extends { cluster: string }>(
    subject: Subject<Body>,
    note: (known: Known, body: Body) => void,
  ) {
    for await (const body of bus.subscribe(subject, { signal, limit: 2 * MOST_CLUSTERS })) {
      if (!clusters.has(body.cluster) && clusters.size < MOST_CLUSTERS)
        clusters.set(body.cluster, { tally: new Tally(), heardAt: clock.now() });
      const known = clusters.get(body.cluster);
      if (known) note(known, body);
    }
  }
  const scope = only ?? EVERY_CLUSTER;
  await Promise.all([
    follow(subjects.decisions(scope), ({ tally }, decision) => tally.noteDecision(decision)),
    follow(subjects.progress(scope), ({ tally }, progress) => tally.noteProgress(progress)),
    follow(subjects.status(scope), (known, status) => {
      known.tally.noteStatus(status);
      [known.status, known.heardAt] = [status, clock.now()];
    }),
  ]);
}
