// Where each kind that ebb reads is found, and how to read them all once.
import { KIND_NAMES, KINDS, type KindName } from '../../protocol/kubernetes/kinds.ts';
import { unlessDamagedMemory } from '../files/damaged-memory.ts';
import { scoped } from '../runtime/scope.ts';
import type { KubeClient } from './client.ts';
import { listAll, type Source } from './list.ts';

/** `namespace` is ebb's own. Its ConfigMap is asked for by name, so a role need grant no other. */
export function sourceOf(kind: KindName, namespace: string): Source {
  const { apiVersion, plural, optional, onlyName } = KINDS[kind];
  return { apiVersion, plural, optional, ...(onlyName && { namespace, fieldSelector: `metadata.name=${onlyName}` }) };
}

/**
 * Lists every kind, and returns what `digest` made of each object, in the order of `kinds`. A list that has to
 * start again digests some objects twice and keeps the later. The first failure cancels the rest.
 */
export async function listEveryKind<Item>(
  kube: KubeClient,
  namespace: string,
  digest: (kind: KindName, object: unknown) => Item,
  kinds = KIND_NAMES,
): Promise<Item[]> {
  const list = (kind: KindName, signal: AbortSignal) =>
    listAll(kube, sourceOf(kind, namespace), (object) => unlessDamagedMemory(kind, () => digest(kind, object)), signal);
  const lists = await scoped((signal) => Promise.all(kinds.map((kind) => list(kind, signal))));
  return lists.flatMap(({ items }) => items.filter((item) => item !== undefined));
}
