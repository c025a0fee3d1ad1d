// A pod's affinities and spread constraints.
import type { Labels, PodShape, PodTerm, Requirement, Selector, Spread } from '../cluster/scheduling.ts';
import type { AffinityTerm, PodSpec, SpreadConstraint } from '../kubernetes/pod.ts';
import { canonicalRequirements, canonicalTerms, requirementsOf } from '../selectors.ts';
import { sorted } from './common.ts';
import { isWellFormedSelector, isWellFormedTerm, nodeTermOf, selectorOf } from './selectors.ts';

export type Rules = Pick<
  PodShape,
  'nodeSelector' | 'nodeAffinity' | 'preferredNodes' | 'affinity' | 'antiAffinity' | 'preferredPods' | 'spread'
>;

const fromOwnLabels = (keys: string[] | null | undefined, operator: string, labels: Labels): Requirement[] =>
  (keys ?? []).filter((key) => Object.hasOwn(labels, key)).map((key) => ({ key, operator, values: [labels[key]!] }));

const narrow = (selector: Selector, by: Requirement[]) => selector && canonicalRequirements([...selector, ...by]);

function podTermOf(term: AffinityTerm, namespace: string, labels: Labels): PodTerm {
  const selector = selectorOf(term.labelSelector);
  // The API server merges label keys when it creates a pod. What it wrote holds, even if the labels have changed since.
  const unmerged = term.matchLabelKeys?.filter((key) => !selector?.some((requirement) => requirement.key === key));
  const namespaces = [...new Set(term.namespaces)].sort();
  return {
    topologyKey: term.topologyKey ?? '',
    selector: narrow(selector, [
      ...fromOwnLabels(unmerged, 'In', labels),
      ...fromOwnLabels(term.mismatchLabelKeys, 'NotIn', labels),
    ]),
    namespaces: namespaces.length > 0 || term.namespaceSelector ? namespaces : [namespace],
    namespaceSelector: selectorOf(term.namespaceSelector),
  };
}

const spreadOf = (constraint: SpreadConstraint, labels: Labels): Spread => ({
  topologyKey: constraint.topologyKey,
  selector: narrow(selectorOf(constraint.labelSelector), fromOwnLabels(constraint.matchLabelKeys, 'In', labels)),
  maxSkew: constraint.maxSkew,
  required: constraint.whenUnsatisfiable !== 'ScheduleAnyway',
  minDomains: constraint.minDomains ?? 1,
  honourAffinity: constraint.nodeAffinityPolicy !== 'Ignore',
  honourTaints: constraint.nodeTaintsPolicy === 'Honor',
});

const isWellFormedPodTerm = (term: PodTerm) =>
  isWellFormedSelector(term.selector) && isWellFormedSelector(term.namespaceSelector);

/** A malformed preference is left out, since it adds nothing to any score. */
export function rulesOf(spec: PodSpec, namespace: string, labels: Labels): Rules {
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {};
  const requiredNodes = nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const preferredNodes = (nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(
    ({ weight, preference }) => ({ weight, term: nodeTermOf(preference) }),
  );
  const required = (rule: typeof podAffinity) =>
    (rule?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map((term) => podTermOf(term, namespace, labels));
  const preferred = (rule: typeof podAffinity, sign: number) =>
    (rule?.preferredDuringSchedulingIgnoredDuringExecution ?? [])
      .map(({ weight, podAffinityTerm }) => ({
        weight: sign * weight,
        term: podTermOf(podAffinityTerm, namespace, labels),
      }))
      .filter(({ term }) => isWellFormedPodTerm(term));

  return {
    nodeSelector: requirementsOf(spec.nodeSelector ?? {}),
    nodeAffinity: requiredNodes ? canonicalTerms((requiredNodes.nodeSelectorTerms ?? []).map(nodeTermOf)) : undefined,
    preferredNodes: sorted(preferredNodes.filter(({ term }) => isWellFormedTerm(term))),
    affinity: sorted(required(podAffinity)),
    antiAffinity: sorted(required(podAntiAffinity)),
    preferredPods: sorted([...preferred(podAffinity, 1), ...preferred(podAntiAffinity, -1)]),
    spread: sorted((spec.topologySpreadConstraints ?? []).map((constraint) => spreadOf(constraint, labels))),
  };
}

/** The name of a required rule that the scheduler could not parse. */
export function malformedRuleOf(rules: Rules): string | undefined {
  if (rules.nodeAffinity && !rules.nodeAffinity.every(isWellFormedTerm)) return 'node affinity';
  if (!rules.affinity.every(isWellFormedPodTerm)) return 'pod affinity';
  if (!rules.antiAffinity.every(isWellFormedPodTerm)) return 'pod anti-affinity';
  if (rules.spread.some(({ required, selector }) => required && !isWellFormedSelector(selector)))
    return 'topology spread';
  return undefined;
}
