// What the claims and pools of Karpenter's two APIs have in common.
import type { ClaimFact } from '../cluster/facts.ts';
import { timeOf, type Taints } from '../kubernetes/common.ts';
import type { NodeClaim } from '../kubernetes/karpenter.ts';
import { COMMAND } from '../names.ts';
import { conditionOf, labelsOf, recordOf, resourcesOf, taintsOf, uidOf } from './common.ts';

type Claim = Pick<NodeClaim, 'metadata' | 'status'> & { spec?: { taints?: Taints } | null };
type Dialect = { api: string; kind: string; poolLabel: string; conditionPrefix: string };

export function claimOf({ metadata, spec, status }: Claim, dialect: Dialect): ClaimFact {
  const createdAt = timeOf(metadata.creationTimestamp) ?? 0;
  const holding = (type: string) => {
    const condition = conditionOf(status, dialect.conditionPrefix + type);
    if (condition?.status !== 'True') return undefined;
    return { reason: condition.reason || type, since: timeOf(condition.lastTransitionTime) ?? createdAt };
  };
  return {
    api: dialect.api,
    name: metadata.name,
    uid: uidOf(dialect.kind, metadata),
    pool: metadata.labels?.[dialect.poolLabel] ?? '',
    providerId: status?.providerID ?? '',
    createdAt,
    deleting: timeOf(metadata.deletionTimestamp) !== undefined,
    terminating: holding('InstanceTerminating') !== undefined,
    initializedAt: holding('Initialized')?.since,
    lastPodEventAt: timeOf(status?.lastPodEventTime) ?? holding('Empty')?.since,
    drift: holding('Drifted'),
    labels: labelsOf(metadata.labels),
    taints: taintsOf(spec?.taints),
    allocatable: resourcesOf(status?.allocatable),
    capacity: resourcesOf(status?.capacity),
    command: metadata.labels?.[COMMAND],
  };
}

/** Fields that are not set are left out. Lists and maps must already be in order. */
export const settingsOf = (fields: Record<string, unknown>): Record<string, string> =>
  recordOf(
    Object.entries(fields)
      .map(([field, value]): [string, string] => [field, JSON.stringify(value ?? null)])
      .filter(([, json]) => !['null', '[]', '{}'].includes(json)),
  );
