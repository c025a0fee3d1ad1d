import type { Collection, KubeClient, Selection } from './client.ts';
import { hasStatus } from './errors.ts';

const ATTEMPTS = 3;

export type Source = Collection &
  Selection & {
    /** A custom resource, whose definition may not be installed. */
    optional?: boolean;
    pageSize?: number;
  };

/**
 * One consistent list, each object digested as its page arrives and then dropped.
 * An optional source that the server lacks has no items and no `resourceVersion`.
 */
export async function listAll<Item>(
  kube: KubeClient,
  source: Source,
  digest: (object: unknown) => Item,
  signal?: AbortSignal,
): Promise<{ items: Item[]; resourceVersion?: string }> {
  const { labelSelector, fieldSelector, pageSize } = source;
  for (let attempt = 1; ; attempt++) {
    const items: Item[] = [];
    let resourceVersion;
    try {
      for await (const page of kube.list(source, { labelSelector, fieldSelector, pageSize, signal })) {
        for (const object of page.items) items.push(digest(object));
        resourceVersion = page.resourceVersion;
      }
      return { items, resourceVersion };
    } catch (error) {
      if (source.optional && hasStatus(error, 404)) return { items: [] };
      // The continue token expired. The server offers another, but its pages would not agree with those read so far.
      if (!hasStatus(error, 410) || attempt === ATTEMPTS) throw error;
    }
  }
}
