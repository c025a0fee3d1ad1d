import { MOST_CLUSTERS } from '../../../protocol/presence.ts';
import { EVERY_CLUSTER, subjects } from '../../../protocol/subjects.ts';
import type { Bus } from '../bus.ts';
import type { Clock } from '../clock.ts';

/** Long enough for an agent to be rescheduled, and for people to see that it went silent. */
const FORGET_MS = 5 * 60_000;

/** For a replica with no credentials. Returns a function that lists the clusters that some ingest offers to serve. */
export function discoverClusters(bus: Bus, clock: Clock, signal: AbortSignal): () => string[] {
  const heardAt = new Map<string, number>();
  void (async () => {
    for await (const { offers } of bus.subscribe(subjects.presence(EVERY_CLUSTER, 'ingest'), { signal, limit: 8192 })) {
      for (const name of offers) if (heardAt.has(name) || heardAt.size < MOST_CLUSTERS) heardAt.set(name, clock.now());
    }
  })();
  return () => {
    for (const [cluster, at] of heardAt) if (clock.now() - at > FORGET_MS) heardAt.delete(cluster);
    return [...heardAt.keys()];
  };
}
