import type { Policy } from '../../protocol/cluster/facts.ts';
import type { Catalog } from '../../protocol/cluster/prices.ts';
import type { Role } from '../../protocol/events.ts';
import type { BusOptions } from './bus.ts';
import type { LogOptions } from './log.ts';

/** What the supervisor tells a role's process. It holds secrets, so it goes over IPC and never in arguments. */
export type Assignment = {
  role: Role;
  /** Absent for whichever have an ingest on the bus. */
  clusters?: string[];
  bus: Pick<BusOptions, 'url' | 'signWith' | 'trust'>;
  log: LogOptions;
  kubeconfig?: string;
  /** Where ebb keeps its Lease and ConfigMap. */
  namespace: string;
  /** The same after a restart by this supervisor, so that an executor need not wait for its own Lease to expire. */
  identity?: string;
  dryRun: boolean;
  workers?: number;
  /** For the ingest, which passes them on in the snapshot. */
  settings?: { policy: Policy; catalog: Catalog };
};

/** Within the 30 s that Kubernetes gives a pod by default. */
export const CLEAN_UP_MS = 20_000;
