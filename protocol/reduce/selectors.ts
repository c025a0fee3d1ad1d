// Kubernetes selectors to canonical form.
import type { NodeTerm, Requirement, Selector } from '../cluster/scheduling.ts';
import type { Expression, LabelSelector, NodeSelectorTerm } from '../kubernetes/common.ts';
import { canonicalRequirements, requirementsOf } from '../selectors.ts';

export const expressionsOf = (expressions: Expression[] | null | undefined): Requirement[] =>
  canonicalRequirements(expressions ?? []);

export const selectorOf = (selector: LabelSelector): Selector =>
  selector
    ? canonicalRequirements([
        ...requirementsOf(selector.matchLabels ?? {}),
        ...expressionsOf(selector.matchExpressions),
      ])
    : null;

export const nodeTermOf = (term: NodeSelectorTerm | null | undefined): NodeTerm => ({
  labels: expressionsOf(term?.matchExpressions),
  fields: expressionsOf(term?.matchFields),
});

function isSetTest({ operator, values }: Requirement): boolean {
  if (operator === 'In' || operator === 'NotIn') return values.length > 0;
  return (operator === 'Exists' || operator === 'DoesNotExist') && values.length === 0;
}

const isComparison = ({ operator, values }: Requirement) =>
  (operator === 'Gt' || operator === 'Lt') && values.length === 1 && /^\d+$/.test(values[0]!);

const isFieldTest = ({ operator, values }: Requirement) =>
  (operator === 'In' || operator === 'NotIn') && values.length === 1;

export const isWellFormedSelector = (selector: Selector) => selector === null || selector.every(isSetTest);

export const isWellFormedTerm = ({ labels, fields }: NodeTerm) =>
  labels.every((requirement) => isSetTest(requirement) || isComparison(requirement)) && fields.every(isFieldTest);
