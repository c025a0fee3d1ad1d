// Matching of label selectors, node terms and tolerations, and their canonical, order-free forms.
import type {
  Labels,
  NodeTerm,
  PodShape,
  PodTerm,
  Requirement,
  Selector,
  Taint,
  Toleration,
} from './cluster/scheduling.ts';

export const compareText = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);

/** A sorted copy without repeats. */
function canonicalList<Item>(items: readonly Item[]): Item[] {
  if (items.length < 2) return [...items];
  const byText = new Map(items.map((item) => [JSON.stringify(item), item]));
  return [...byText].sort(([a], [b]) => compareText(a, b)).map(([, item]) => item);
}

type Written<Canonical, Optional extends keyof Canonical> = Omit<Canonical, Optional> & {
  [Key in Optional]?: Canonical[Key] | null | undefined;
};

export function canonicalRequirements(requirements: readonly Written<Requirement, 'values'>[]): Requirement[] {
  return canonicalList(
    requirements.map(({ key, operator, values }) => ({ key, operator, values: canonicalList(values ?? []) })),
  );
}

export function requirementsOf(matchLabels: Labels): Requirement[] {
  return canonicalRequirements(
    Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
  );
}

export function canonicalTerms(terms: readonly NodeTerm[]): NodeTerm[] {
  return canonicalList(
    terms.map(({ labels, fields }) => ({
      labels: canonicalRequirements(labels),
      fields: canonicalRequirements(fields),
    })),
  );
}

export function canonicalTolerations(tolerations: readonly Written<Toleration, keyof Toleration>[]): Toleration[] {
  return canonicalList(
    tolerations.map(({ key, operator, value, effect, seconds }) => ({
      key: key ?? '',
      value: value ?? '',
      effect: effect ?? '',
      operator: operator || 'Equal',
      ...(typeof seconds === 'number' && { seconds }),
    })),
  );
}

/** Label keys come from users, and `constructor` is a valid one. */
export const labelOf = (labels: Labels, key: string) => (Object.hasOwn(labels, key) ? labels[key] : undefined);

const integer = (text: string | undefined) => (text !== undefined && /^[+-]?\d+$/.test(text) ? Number(text) : NaN);

/** A malformed requirement is never met. `Gte` and `Lte` are Karpenter's. */
export function meets({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return values.length > 0 && (value === undefined || !values.includes(value));
    case 'Exists':
      return values.length === 0 && value !== undefined;
    case 'DoesNotExist':
      return values.length === 0 && value === undefined;
  }
  const excess = values.length === 1 ? integer(value) - integer(values[0]) : NaN;
  return (
    (operator === 'Gt' && excess > 0) ||
    (operator === 'Lt' && excess < 0) ||
    (operator === 'Gte' && excess >= 0) ||
    (operator === 'Lte' && excess <= 0)
  );
}

export function selects(selector: Selector, labels: Labels): boolean {
  return selector !== null && selector.every((requirement) => meets(requirement, labelOf(labels, requirement.key)));
}

type NamedNode = { name: string; labels: Labels };

/** A term with nothing in it matches no node. */
export function matchesTerm({ labels, fields }: NodeTerm, node: NamedNode): boolean {
  return (
    labels.length + fields.length > 0 &&
    selects(labels, node.labels) &&
    fields.every((field) => meets(field, field.key === 'metadata.name' ? node.name : ''))
  );
}

export function matchesAnyTerm(terms: readonly NodeTerm[] | undefined, node: NamedNode): boolean {
  return terms === undefined || terms.some((term) => matchesTerm(term, node));
}

export function matchesNode(pod: Pick<PodShape, 'nodeSelector' | 'nodeAffinity'>, node: NamedNode): boolean {
  return selects(pod.nodeSelector, node.labels) && matchesAnyTerm(pod.nodeAffinity, node);
}

export function preferredWeight(preferences: PodShape['preferredNodes'], node: NamedNode): number {
  return preferences.reduce((sum, { weight, term }) => sum + (matchesTerm(term, node) ? weight : 0), 0);
}

export function tolerates(tolerations: readonly Toleration[], taint: Taint): boolean {
  return tolerations.some(
    ({ key, operator, value, effect }) =>
      (effect === '' || effect === taint.effect) &&
      (key === '' || key === taint.key) &&
      (operator === 'Exists' || (operator === 'Equal' && value === taint.value)),
  );
}

export const forbids = ({ effect }: Taint) => effect === 'NoSchedule' || effect === 'NoExecute';
export const discourages = ({ effect }: Taint) => effect === 'PreferNoSchedule';

/** Those of the taints that `picks` chooses and no toleration covers. */
export function untolerated(tolerations: readonly Toleration[], taints: readonly Taint[], picks = forbids): Taint[] {
  return taints.filter((taint) => picks(taint) && !tolerates(tolerations, taint));
}

export function coversNamespace(term: PodTerm, namespace: string, namespaceLabels: Labels): boolean {
  return term.namespaces.includes(namespace) || selects(term.namespaceSelector, namespaceLabels);
}

export function matchesPod(
  term: PodTerm,
  pod: Pick<PodShape, 'namespace' | 'labels'>,
  namespaceLabels: Labels,
): boolean {
  return coversNamespace(term, pod.namespace, namespaceLabels) && selects(term.selector, pod.labels);
}

/** As `kubectl` writes a selector. */
export function describeSelector(selector: Selector): string {
  const describe = ({ key, operator, values }: Requirement) => {
    if (operator === 'In' && values.length === 1) return `${key}=${values[0]}`;
    return values.length === 0 ? `${key} ${operator}` : `${key} ${operator} (${values.join(', ')})`;
  };
  return selector === null ? 'nothing' : selector.map(describe).join(', ') || 'everything';
}
