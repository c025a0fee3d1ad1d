import type { ClaimFact, PoolFact } from '../cluster/facts.ts';
import type { Overlay } from '../cluster/prices.ts';
import { parseDuration } from '../duration.ts';
import { timeOf } from '../kubernetes/common.ts';
import { V1, type NodeClaim, type NodeOverlay, type NodePool } from '../kubernetes/karpenter.ts';
import { ADOPTED, NODE_POOL } from '../names.ts';
import { budgetsOf } from './budgets.ts';
import { claimOf, settingsOf } from './claim.ts';
import { conditionOf, labelsOf, resourcesOf, taintsOf, uidOf } from './common.ts';
import { expressionsOf } from './selectors.ts';

const unlessNever = (duration: string) => (duration === 'Never' ? undefined : parseDuration(duration));

const NODE_CLAIM = { api: V1, kind: 'NodeClaim', poolLabel: NODE_POOL, conditionPrefix: '' };

const settingsIn = (spec: NodeClaim['spec']) =>
  settingsOf({
    taints: taintsOf(spec?.taints),
    startupTaints: taintsOf(spec?.startupTaints),
    nodeClassRef: spec?.nodeClassRef,
    expireAfter: unlessNever(spec?.expireAfter ?? 'Never'),
    terminationGracePeriod: parseDuration(spec?.terminationGracePeriod ?? ''),
  });

export function reduceClaim(claim: NodeClaim): ClaimFact {
  const fact = claimOf(claim, NODE_CLAIM);
  // A claim of unknown age must not look expired.
  fact.lifetimeMs = fact.createdAt === 0 ? undefined : unlessNever(claim.spec?.expireAfter ?? 'Never');
  if (fact.drift) fact.template = { settings: settingsIn(claim.spec) };
  return fact;
}

export function reducePool({ metadata, spec, status }: NodePool): PoolFact {
  const adopted = metadata.annotations?.[ADOPTED] === 'true';
  const { nodeClassRef, requirements, taints } = spec.template?.spec ?? {};
  const { group, kind, name } = nodeClassRef ?? {};
  const nodeClass = group && kind && name ? { [`${group}/${kind.toLowerCase()}`]: name } : {};
  return {
    api: V1,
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
    reportsOnClaims: true,
    template: { hashes: [], settings: settingsIn(spec.template?.spec) },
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
