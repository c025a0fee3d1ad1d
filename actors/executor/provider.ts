// All that the executor needs from whatever launches and terminates machines.
import type { ClaimFact, PoolFact } from '../../protocol/cluster/facts.ts';
import type { Launch } from '../../protocol/command.ts';

export type Claim = ClaimFact & {
  /** Absent until the node has registered. No pod can bind to it before then. */
  nodeName: string | undefined;
  resourceVersion: string;
};

/** A launch that is ready to send. Sending it twice buys one machine. */
export type Order = () => Promise<ClaimFact>;

/** The steps of a hand-over, and `tend`, which brings an adopted pool's hash up to date. */
export type Step = 'adopt' | 'standDown' | 'handBack' | 'tend';

/** `patch` is absent if the step was already done. `title` names the `pool`, which is as it was read. */
export type PoolEdit = {
  patch: object | undefined;
  title: string;
  pool: unknown;
  api: { asAdopted(pool: unknown): object };
};

/** Every read goes to the API, not to the snapshot. */
export type Provider = {
  pool(name: string): Promise<PoolFact | undefined>;
  claim(name: string): Promise<Claim | undefined>;
  claims(): Promise<Claim[]>;
  claimName(pool: string, command: string, index: number): string;
  /** Writes nothing. */
  prepare(launch: Launch, command: string): Promise<{ order: Order } | { refused: string }>;
  /** Cannot be undone. With a `resourceVersion` it fails if the claim has changed at all. */
  terminate(claim: ClaimFact, resourceVersion?: string): Promise<void>;
  /** Makes a replacement a node like any other. */
  keep(claim: ClaimFact): Promise<void>;
  editPool(pool: string, step: Step, dryRun?: boolean): Promise<PoolEdit>;
};
