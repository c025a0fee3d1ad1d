// What a replica tells the others each second, so that all can work out who serves which cluster.
import { z } from 'zod';

/** What is spread over replicas. An executor goes wherever its cluster's ingest does. */
export const Duty = z.enum(['ingest', 'selectors', 'monitor']);
export type Duty = z.infer<typeof Duty>;

export const MOST_CLUSTERS = 5000;

const clusters = z.array(z.string()).max(MOST_CLUSTERS);

export const Presence = z.object({
  /** Set if it is sent on one cluster's subject, and so may speak of no other. */
  cluster: z.string().optional(),
  replica: z.string().max(300),
  sentAt: z.number(),
  /** Higher for a replica that does more: one that only watches must not take a cluster from one that acts. */
  precedence: z.int().min(0).max(2),
  /** It serves one cluster, and hears only that cluster's subjects. */
  pinned: z.boolean(),
  offers: clusters,
  /** Those that it lately could not reach. */
  lockedOut: clusters,
  /** Those that it serves or is still cleaning up, each with the time when it took it. */
  holds: z.array(z.tuple([z.string(), z.number()])).max(MOST_CLUSTERS),
});
export type Presence = z.infer<typeof Presence>;

/** What a presence says of one cluster. */
export const narrowed = (presence: Presence, cluster: string): Presence => ({
  ...presence,
  cluster,
  offers: presence.offers.filter((name) => name === cluster),
  lockedOut: presence.lockedOut.filter((name) => name === cluster),
  holds: presence.holds.filter(([name]) => name === cluster),
});
