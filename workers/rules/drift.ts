// Whether a machine still is what its pool would launch, and if not, what has changed.
import type { ClaimFact, PoolFact } from '../../protocol/cluster/facts.ts';
import { describeSelector, labelOf, meets } from '../../protocol/selectors.ts';
import type { Machine } from './machines.ts';

const [TEMPLATE, REQUIREMENTS] = ['TemplateDrifted', 'RequirementsDrifted'];
const TEMPLATE_REASONS = [TEMPLATE, 'NodePoolDrifted', 'ProvisionerDrifted'];

const labelOn = ({ claim, node }: Machine, key: string) =>
  labelOf(claim!.labels, key) ?? labelOf(node?.labels ?? {}, key);

const unmet = (machine: Machine, { requirements }: PoolFact) =>
  requirements.find((requirement) => !meets(requirement, labelOn(machine, requirement.key)));

/** The catalog has no say: one that is incomplete would otherwise drift a whole cluster. */
export function driftOf(machine: Machine): ClaimFact['drift'] {
  const { claim, pool, initialized } = machine;
  if (!claim || claim.drift || !pool || pool.reportsOnClaims || !initialized) return claim?.drift;
  const [hash, { hashes }] = [claim.template?.hash, pool.template];
  if (hash && hashes.length > 0 && !hashes.includes(hash)) return { reason: TEMPLATE, since: claim.createdAt };
  return unmet(machine, pool) && { reason: REQUIREMENTS, since: claim.createdAt };
}

function changedFields({ template, labels }: ClaimFact, pool: PoolFact): string[] {
  const [was, is] = [template?.settings ?? {}, pool.template.settings];
  return [
    ...Object.keys({ ...was, ...is }).filter((field) => was[field] !== is[field]),
    ...Object.entries(pool.labels).flatMap(([key, value]) => (labelOf(labels, key) === value ? [] : `label ${key}`)),
  ];
}

export function describeDrift(machine: Machine): string | undefined {
  const [{ claim, pool }, reason] = [machine, driftOf(machine)?.reason];
  if (reason === undefined) return undefined;
  if (claim && pool && TEMPLATE_REASONS.includes(reason)) {
    // A claim's own labels and annotations are mixed with those that it was given, so no more can be told.
    const changed = changedFields(claim, pool).join(', ') || 'an annotation, or dropped a label';
    return `pool ${pool.name} has changed ${changed}`;
  }
  const requirement = pool && reason === REQUIREMENTS && unmet(machine, pool);
  if (!requirement) return `its provider reports ${reason}`;
  const has = labelOn(machine, requirement.key) ?? 'no such label';
  return `pool ${pool.name} requires ${describeSelector([requirement])}, and it has ${has}`;
}
