import type { KubeClient } from '../../actors/kubernetes/client.ts';
import { Reflector } from '../../actors/kubernetes/reflector.ts';
import { systemClock } from '../../actors/runtime/clock.ts';
import { collectionOf, keyOf, type Kind, type KubeObject } from './objects.ts';

export type ApiEvent<T extends KubeObject = KubeObject> = {
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  object: T;
  /** The object as it was last seen. */
  previous: T | undefined;
  /** When the event arrived. */
  at: number;
};

/** The objects of one kind, whole, kept current by a watch. */
export class Mirror<T extends KubeObject> {
  readonly reflector: Reflector<T>;
  /** The latest resource version seen. With one etcd behind them, versions are numbers that rise. */
  version = 0;
  readonly #objects = new Map<string, T>();
  readonly #listeners = new Set<(event: ApiEvent<T>) => void>();

  constructor(kube: KubeClient, kind: Kind) {
    const collection = collectionOf(kind);
    this.reflector = new Reflector<T>(kube, systemClock, collection, {
      digest(raw) {
        const { managedFields: _, ...metadata } = (raw as { metadata: { managedFields?: unknown } }).metadata;
        return { ...(raw as T), apiVersion: collection.apiVersion, kind, metadata };
      },
      update: (object) => this.#update(object),
      remove: (object) => this.#remove(object),
      replace: (objects) => {
        const uids = new Set(objects.map(({ metadata }) => metadata.uid));
        for (const known of this.all()) if (!uids.has(known.metadata.uid)) this.#remove(known);
        for (const object of objects) this.#update(object);
      },
    });
  }

  /** By `namespace/name`, or the name alone. */
  get = (key: string) => this.#objects.get(key);
  all = () => [...this.#objects.values()];
  keys = () => [...this.#objects.keys()].sort();

  get size(): number {
    return this.#objects.size;
  }

  /** Returns the way to stop listening. */
  listen(listener: (event: ApiEvent<T>) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #update(object: T): void {
    const previous = this.get(keyOf(object));
    if (previous?.metadata.resourceVersion === object.metadata.resourceVersion) return;
    this.#objects.set(keyOf(object), object);
    this.#emit(previous ? 'MODIFIED' : 'ADDED', object, previous);
  }

  #remove(object: T): void {
    const previous = this.get(keyOf(object));
    this.#objects.delete(keyOf(object));
    this.#emit('DELETED', object, previous);
  }

  #emit(type: ApiEvent['type'], object: T, previous: T | undefined): void {
    this.version = Math.max(this.version, Number(object.metadata.resourceVersion));
    const event = { type, object, previous, at: Date.now() };
    for (const listener of this.#listeners) listener(event);
  }
}
