import { EVERY_CLUSTER, subjects, type Happening } from '../../protocol/subjects.ts';
import type { NatsBus } from '../runtime/bus.ts';
import { NoHistory } from '../runtime/nats/history.ts';

type Wanted = {
  clusters: string[] | undefined;
  since: number;
  follow: boolean;
  signal: AbortSignal;
  /** A follower goes on with live events alone. */
  onNoHistory?: (error: NoHistory) => void;
};

/** A server's stored decisions and progress, and then, to a follower, the live ones. */
export async function* happeningsOn(
  bus: NatsBus,
  { clusters, onNoHistory, ...span }: Wanted,
): AsyncIterable<Happening> {
  // A viewer of one cluster may not be allowed to hear the others.
  const cluster = clusters?.length === 1 ? clusters[0] : undefined;
  async function* wanted(happenings: AsyncIterable<Happening | undefined>) {
    for await (const one of happenings) if (one && (clusters?.includes(one.event.cluster) ?? true)) yield one;
  }
  try {
    yield* wanted(bus.replay({ ...span, cluster }));
  } catch (error) {
    if (!(error instanceof NoHistory) || !span.follow) throw error;
    const live = bus.subscribe(subjects.happenings(cluster ?? EVERY_CLUSTER), span);
    onNoHistory?.(error);
    yield* wanted(live);
  }
}
