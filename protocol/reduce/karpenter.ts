import type { ClaimFact, PoolFact } from '../cluster/facts.ts';
import type { Overlay } from '../cluster/prices.ts';
import { parseDuration } from '../duration.ts';
import { timeOf } from '../kubernetes/common.ts';
import type { NodeClaim, NodeOverlay, NodePool } from '../kubernetes/karpenter.ts';
import { ADOPTED, COMMAND, NODE_POOL } from '../names.ts';
import { budgetsOf } from './budgets.ts';
import { conditionOf, labelsOf, resourcesOf, taintsOf, uidOf } from './common.ts';
import { expressionsOf } from './selectors.ts';

const unlessNever = (duration: string) => (duration === 'Never' ? undefined : parseDuration(duration));

export function reduceClaim({ metadata, spec, status }: NodeClaim): ClaimFact {
  const createdAt = timeOf(metadata.creationTimestamp);
  const holding = (type: string) => {
    const condition = conditionOf(status, type);
    if (condition?.status !== 'True') return undefined;
    return { reason: condition.reason || type, since: timeOf(condition.lastTransitionTime) ?? createdAt ?? 0 };
  };
  return {
    name: metadata.name,
    uid: uidOf('NodeClaim', metadata),
    pool: metadata.labels?.[NODE_POOL] ?? '',
    providerId: status?.providerID ?? '',
    createdAt: createdAt ?? 0,
    deleting: timeOf(metadata.deletionTimestamp) !== undefined,
    terminating: holding('InstanceTerminating') !== undefined,
    initializedAt: holding('Initialized')?.since,
    lastPodEventAt: timeOf(status?.lastPodEventTime),
    // A claim of unknown age must not look expired.
    lifetimeMs: createdAt === undefined ? undefined : unlessNever(spec?.expireAfter ?? 'Never'),
    drift: holding('Drifted'),
    labels: labelsOf(metadata.labels),
    taints: taintsOf(spec?.taints),
    allocatable: resourcesOf(status?.allocatable),
    capacity: resourcesOf(status?.capacity),
    command: metadata.labels?.[COMMAND],
  };
}

export function reducePool({ metadata, spec, status }: NodePool): PoolFact {
  const adopted = metadata.annotations?.[ADOPTED] === 'true';
  const { nodeClassRef, requirements, taints } = spec.template?.spec ?? {};
  const { group, kind, name } = nodeClassRef ?? {};
  const nodeClass = group && kind && name ? { [`${group}/${kind.toLowerCase()}`]: name } : {};
  return {
    name: metadata.name,
    uid: uidOf('NodePool', metadata),
    adopted,
    ...budgetsOf(spec.disruption?.budgets, adopted),
    usable:
      timeOf(metadata.deletionTimestamp) === undefined && (conditionOf(status, 'Ready')?.status ?? 'True') === 'True',
    static: typeof spec.replicas === 'number',
    weight: spec.weight ?? 0,
    limits: resourcesOf(spec.limits),
    onlyWhenEmpty: spec.disruption?.consolidationPolicy === 'WhenEmpty',
    consolidateAfterMs: unlessNever(spec.disruption?.consolidateAfter ?? '0s'),
    labels: labelsOf({ ...spec.template?.metadata?.labels, ...nodeClass, [NODE_POOL]: metadata.name }),
    taints: taintsOf(taints),
    requirements: (requirements ?? []).map((requirement) => ({
      ...expressionsOf([requirement])[0]!,
      minValues: requirement.minValues ?? undefined,
    })),
  };
}

const microDollars = (dollars: string) => Math.round(Number(dollars) * 1e6);

const adjustmentOf = (text: string): Overlay['adjustment'] =>
  text.endsWith('%')
    ? { amount: Number(text.slice(0, -1)), percent: true }
    : { amount: microDollars(text), percent: false };

/** Karpenter does not apply an overlay that it has found invalid or in conflict. */
export function reduceOverlay({ metadata, spec, status }: NodeOverlay): Overlay | undefined {
  if (conditionOf(status, 'ValidationSucceeded')?.status === 'False') return undefined;
  return {
    name: metadata.name,
    weight: spec.weight ?? 0,
    requirements: expressionsOf(spec.requirements),
    price: spec.price ? microDollars(spec.price) : undefined,
    adjustment: spec.priceAdjustment ? adjustmentOf(spec.priceAdjustment) : undefined,
    capacity: resourcesOf(spec.capacity),
  };
}
