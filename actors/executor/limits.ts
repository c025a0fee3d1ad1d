// Every deadline and limit of the executor. docs/guarantees.md gives the reasons.
const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

export const LEASE = {
  durationMs: 20 * SECOND,
  renewEveryMs: 2 * SECOND,
  /** Counted from before the last renewal was sent, so writes in flight have the rest of the duration to land. */
  actForMs: 15 * SECOND,
  /** A busy API server takes seconds to answer, and that is no reason to start a term afresh. */
  callMs: 10 * SECOND,
  tryEveryMs: SECOND / 2,
};

export const PATIENCE = {
  /** With a stale replica, before all is undone. A restart of the ingest takes less. */
  blindMs: 30 * SECOND,
  /** For a proposal to be sent again. */
  proposalMs: 30 * SECOND,
  /** For consolidation to cover a node, before its own deprovisioner's command is used. */
  plannerMs: 15 * SECOND,
  /** For a provider ID. Until there is one, Karpenter launches nothing for anybody. */
  launchMs: 30 * SECOND,
  initializeMs: 10 * MINUTE,
  /** With pods that fit nowhere. */
  stuckMs: 8 * SECOND,
  /** With a drain in which nothing moves. */
  stalledMs: 2 * MINUTE,
  /** With a drain that only waits for pods to stop, or for their workload's turn. */
  slowMs: HOUR,
  /** For a successor to turn Ready. */
  startingMs: 15 * MINUTE,
  /** For a surging pod's successor to turn Ready, and the pod to be evicted. */
  surgeMs: 10 * MINUTE,
  /** For an evicted pod's successor to appear, once the pod is gone. */
  successorMs: 2 * MINUTE,
  /** With a pool in which nothing progresses, before its marks come off and its waiting nodes are given back. */
  poolMs: 12 * MINUTE,
  /** For new marks to show, before evictions go on without them. */
  markMs: 5 * SECOND,
  /** With terminating pods on a node that is not Ready. Its kubelet may never report that they have stopped. */
  unreachableMs: 5 * MINUTE,
  /** For a give-back to be noted in the ConfigMap, before the taint comes off all the same. */
  noteMs: 30 * SECOND,
  /** For the snapshot to show a write, before the API is asked. */
  echoMs: 5 * SECOND,
};

/** A bind that the scheduler had decided on before it saw the taint may still land for this long. */
export const SETTLE_MS = SECOND / 2;

/** Evictions rest on a direct read of the node, its pods and its pool. */
export const INSPECTION = { repeatMs: 10 * SECOND, validMs: 20 * SECOND };

/** The share of a workload with no PDB that may be unavailable. */
export const UNAVAILABLE_SHARE = 0.25;

/** Each doubles with every repeat. */
export const BACKOFFS = {
  givenBack: { firstMs: 15 * SECOND, mostMs: HOUR },
  soldOut: { firstMs: 3 * MINUTE, mostMs: HOUR },
  failedPools: { firstMs: 5 * MINUTE, mostMs: 2 * HOUR },
  cameBack: { firstMs: HOUR, mostMs: 24 * HOUR },
};

/** How long a group is left alone when its autoscaler has left a drained node standing. */
export const UNWANTED_MS = 6 * HOUR;
