// ebb's ConfigMap. Each key holds one JSON document, and is changed without touching the others.
import { z } from 'zod';
import { readJson } from '../../protocol/kubernetes/config-map.ts';
import { OWN_OBJECT_NAME } from '../../protocol/names.ts';
import { retryConflicts } from '../executor/api.ts';
import { unlessMissing, type KubeClient } from './client.ts';

export type Entry<Value> = { key: string; schema: z.ZodType<Value>; empty: Value };

const ConfigMap = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  data: z.record(z.string(), z.string()).optional(),
});

const configMapsIn = (namespace: string) => ({ apiVersion: 'v1', plural: 'configmaps', namespace });

/** `stored` is `undefined` if it is damaged or from a later release. */
export async function loadEntry<Value>(kube: KubeClient, namespace: string, { key, schema, empty }: Entry<Value>) {
  const target = { ...configMapsIn(namespace), name: OWN_OBJECT_NAME };
  const found = ConfigMap.optional().parse(await unlessMissing(kube.get(target)));
  const json = found?.data?.[key];
  return { target, found, stored: json ? readJson(schema, json) : empty };
}

/** Resolves to the value before and after, or to `undefined`, having written nothing, if it cannot be read. */
export function editEntry<Value>(
  kube: KubeClient,
  namespace: string,
  entry: Entry<Value>,
  edit: (stored: Value) => Value,
): Promise<{ before: Value; after: Value } | undefined> {
  return retryConflicts(async () => {
    const { target, found, stored: before } = await loadEntry(kube, namespace, entry);
    if (before === undefined) return undefined;
    const after = edit(before);
    if (after === before) return { before, after };
    const data = { [entry.key]: JSON.stringify(after) };
    const created = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: target.name }, data };
    if (found) await kube.patch(target, { metadata: found.metadata, data });
    else await kube.create(configMapsIn(namespace), created);
    return { before, after };
  });
}
