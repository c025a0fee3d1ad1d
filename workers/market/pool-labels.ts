// Labels that a pool requires and no provider sets: whoever writes the claim has to choose their values.
import type { PoolFact } from '../../protocol/cluster/facts.ts';
import type { Labels, Requirement } from '../../protocol/cluster/scheduling.ts';
import { meets } from '../../protocol/selectors.ts';

const PROVIDERS_KEY = /^(([^/]+\.)?(kubernetes\.io|k8s\.io|k8s\.aws)|karpenter\.[^/]+|eks\.amazonaws\.com)\//;
const USERS_KEY = /^(node-restriction\.kubernetes\.io|kops\.k8s\.io)\//;
const MOST_CHOICES = 16;

export const isProviders = (key: string) => PROVIDERS_KEY.test(key) && !USERS_KEY.test(key);

/** `undefined` stands for leaving the label off. */
function valuesMeeting(requirements: readonly Requirement[]): (string | undefined)[] {
  const around = ({ operator, values }: Requirement) =>
    operator === 'In' ? values : values.flatMap((bound) => [0, 1, -1].map((by) => `${Number(bound) + by}`));
  const tried = new Set([undefined, ...requirements.filter(({ operator }) => operator !== 'NotIn').flatMap(around)]);
  const values = [...tried].filter((value) => requirements.every((requirement) => meets(requirement, value)));
  return values.length > 0 ? values : ['any'];
}

/** Every choice that a pod could tell from another. `telling` are the keys that pods select on. */
export function labelChoices(
  pool: PoolFact,
  telling: readonly string[],
  isOpen = (key: string) => !isProviders(key),
): Labels[] {
  let choices: Labels[] = [{}];
  for (const key of new Set(pool.requirements.map((requirement) => requirement.key))) {
    if (!isOpen(key) || key in pool.labels) continue;
    const values = valuesMeeting(pool.requirements.filter((requirement) => requirement.key === key));
    choices = choices
      .flatMap((labels) =>
        values
          .slice(0, telling.includes(key) ? undefined : 1)
          .map((value) => (value === undefined ? labels : { ...labels, [key]: value })),
      )
      .slice(0, MOST_CHOICES);
  }
  return choices;
}
