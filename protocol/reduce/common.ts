// Conversions that many kinds share.
import type { Owner, Resources, Taint } from '../cluster/scheduling.ts';
import type { ResourceList, Taints } from '../kubernetes/common.ts';
import { parseAmount } from '../quantity.ts';
import { compareText } from '../selectors.ts';

type Maybe<Value> = Value | null | undefined;

/** With its keys in order, so that equal records give equal JSON. */
export const recordOf = <Value>(entries: Iterable<[string, Value]>): Record<string, Value> =>
  Object.fromEntries([...entries].sort(([a], [b]) => compareText(a, b)));

/** In an order that does not depend on the one given. */
export function sorted<Item>(items: Item[]): Item[] {
  if (items.length < 2) return items;
  return items
    .map((item) => ({ item, json: JSON.stringify(item) }))
    .sort((a, b) => compareText(a.json, b.json))
    .map(({ item }) => item);
}

export const labelsOf = (labels: Maybe<Record<string, string>>) => recordOf(Object.entries(labels ?? {}));

export const resourcesOf = (quantities: ResourceList): Resources =>
  recordOf(Object.entries(quantities ?? {}).map(([name, quantity]) => [name, parseAmount(name, quantity)!]));

export const taintsOf = (taints: Taints): Taint[] =>
  sorted((taints ?? []).map(({ key, value, effect }) => ({ key, value: value ?? '', effect })));

export const conditionOf = <Condition extends { type: string }>(
  status: Maybe<{ conditions?: Maybe<Condition[]> }>,
  type: string,
) => status?.conditions?.find((condition) => condition.type === type);

/** Objects written by hand have no UID. The stand-in is the same for an object and for a reference to it. */
export const uidOf = (kind: string, of: { name: string; uid?: Maybe<string> }, namespace = '') =>
  of.uid || `${kind}/${namespace}/${of.name}`;

type Reference = { kind: string; name: string; uid?: Maybe<string>; controller?: Maybe<boolean> };

export function controllerOf(references: Maybe<Reference[]>, namespace: string): Owner | undefined {
  const owner = references?.find(({ controller }) => controller);
  return owner && { kind: owner.kind, name: owner.name, uid: uidOf(owner.kind, owner, namespace) };
}
