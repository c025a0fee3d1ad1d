// Random selectors, affinities, tolerations and spread constraints.
import { CORDON_TAINT, HOSTNAME } from '../../protocol/names.ts';
import { expression } from '../support/objects.ts';
import type { Dice } from './dice.ts';
import {
  EFFECTS,
  NAMESPACE_LABELS,
  NAMESPACES,
  NODE_LABELS,
  POD_LABELS,
  TAINT_KEYS,
  TOPOLOGY_KEYS,
} from './vocabulary.ts';

/** A value for each key, with that probability. */
export const labelsFrom = ({ chance, pick }: Dice, choices, probability) =>
  Object.fromEntries(
    Object.entries(choices).flatMap(([key, values]) => (chance(probability) ? [[key, pick(...values)]] : [])),
  );

export function oneLabel({ pick }: Dice, choices) {
  const key = pick(...Object.keys(choices));
  return { [key]: pick(...choices[key]) };
}

function setTest({ pick, some }: Dice, choices) {
  const key = pick(...Object.keys(choices));
  const operator = pick('In', 'In', 'NotIn', 'NotIn', 'Exists', 'DoesNotExist');
  return expression(key, operator, ...(operator.endsWith('In') ? some(choices[key]) : []));
}

function labelSelector(dice: Dice, choices) {
  const { chance, times } = dice;
  if (chance(0.08)) return {};
  return chance(0.6)
    ? { matchLabels: oneLabel(dice, choices) }
    : { matchExpressions: times(1, 2, () => setTest(dice, choices)) };
}

/** The API server refuses a label key that the selector names too. */
const podSelector = (dice: Dice) =>
  dice.maybe(0.96, () => labelSelector(dice, { app: POD_LABELS.app, tier: POD_LABELS.tier }));

export function nodeTerm(dice: Dice, nodeNames) {
  const { chance, pick, times, maybe } = dice;
  const test = () =>
    chance(0.2)
      ? expression('generation', pick('Gt', 'Lt'), pick('3', '4', '9'))
      : setTest(dice, chance(0.1) ? { [HOSTNAME]: nodeNames } : NODE_LABELS);
  return {
    matchExpressions: maybe(0.9, () => times(1, 2, test)),
    matchFields: maybe(0.15, () => [expression('metadata.name', pick('In', 'NotIn', 'NotIn'), pick(...nodeNames))]),
  };
}

function podTerm(dice: Dice) {
  const { pick, maybe, some } = dice;
  const selector = podSelector(dice);
  return {
    topologyKey: pick(HOSTNAME, ...TOPOLOGY_KEYS),
    labelSelector: selector,
    namespaces: maybe(0.25, () => some(NAMESPACES)),
    namespaceSelector: maybe(0.25, () =>
      labelSelector(dice, { ...NAMESPACE_LABELS, 'kubernetes.io/metadata.name': NAMESPACES }),
    ),
    matchLabelKeys: selector && maybe(0.25, () => ['revision']),
    mismatchLabelKeys: selector && maybe(0.2, () => ['tenant']),
  };
}

export function affinity(dice: Dice, nodeNames, often) {
  const { between, maybe, times } = dice;
  const podRules = (required) => ({
    requiredDuringSchedulingIgnoredDuringExecution: maybe(required, () => times(1, 2, () => podTerm(dice))),
    preferredDuringSchedulingIgnoredDuringExecution: maybe(0.15, () =>
      times(1, 2, () => ({ weight: between(1, 100), podAffinityTerm: podTerm(dice) })),
    ),
  });
  return {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: maybe(often, () => ({
        nodeSelectorTerms: times(1, 3, () => nodeTerm(dice, nodeNames)),
      })),
      preferredDuringSchedulingIgnoredDuringExecution: maybe(0.25, () =>
        times(1, 3, () => ({ weight: between(1, 100), preference: nodeTerm(dice, nodeNames) })),
      ),
    },
    podAffinity: podRules(often),
    podAntiAffinity: podRules(often),
  };
}

export function toleration({ chance, pick }: Dice) {
  const effect = pick(undefined, undefined, ...EFFECTS);
  if (chance(0.25)) return { operator: 'Exists', effect };
  if (chance(0.5)) return { key: pick(CORDON_TAINT, ...TAINT_KEYS), operator: 'Exists', effect };
  return { key: pick(...TAINT_KEYS), operator: pick('Equal', undefined), value: pick('yes', undefined), effect };
}

export function spread(dice: Dice, { mayHonourTaints }) {
  const { between, chance, maybe, pick, some } = dice;
  return some(TOPOLOGY_KEYS).map((topologyKey) => {
    const [required, selector] = [chance(0.6), podSelector(dice)];
    return {
      topologyKey,
      maxSkew: pick(1, 1, 1, 2, 3),
      whenUnsatisfiable: required ? 'DoNotSchedule' : 'ScheduleAnyway',
      labelSelector: selector,
      matchLabelKeys: selector && maybe(0.25, () => ['revision']),
      minDomains: required ? maybe(0.3, () => between(1, 5)) : undefined,
      nodeAffinityPolicy: pick(undefined, 'Honor', 'Ignore'),
      nodeTaintsPolicy: pick(undefined, 'Ignore', mayHonourTaints ? 'Honor' : undefined),
    };
  });
}
