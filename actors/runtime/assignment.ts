import type { Catalog } from '../../protocol/cluster/prices.ts';
import type { Config } from '../../protocol/config.ts';
import type { Role } from '../../protocol/events.ts';
import type { Context } from '../kubernetes/kubeconfig.ts';
import type { BusOptions } from './bus.ts';
import type { LogOptions } from './log.ts';

/**
 * What the supervisor tells a role's process. It holds secrets, so it goes over IPC and never in arguments.
 * Later messages change parts of it.
 */
export type Assignment = {
  role: Role;
  /** Those to serve now, with their credentials if the role needs them. */
  clusters: ReadonlyMap<string, Context | undefined>;
  bus: Pick<BusOptions, 'url' | 'files' | 'seal'>;
  log: LogOptions;
  /** Where ebb keeps its Lease and ConfigMap. */
  namespace: string;
  /** The same after a restart by this supervisor, so that an executor need not wait for its own Lease to expire. */
  identity: string;
  dryRun: boolean;
  workers?: number;
  /** For the ingest, which passes them on in the snapshot. */
  settings?: { config: Config; catalog: Catalog };
};

/** What the process tells the supervisor. */
export type Report = {
  /** Clusters whose actor has not ended yet. */
  running: string[];
  /** Those of them whose API has long been out of reach. */
  lockedOut: string[];
};
export const REPORT_EVERY_MS = 1000;

/** Within the 30 s that Kubernetes gives a pod by default. */
export const CLEAN_UP_MS = 20_000;
