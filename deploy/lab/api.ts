import { text } from 'node:stream/consumers';
import { clientFor, unlessMissing, type Connection } from '../../actors/kubernetes/client.ts';
import { loadContext } from '../../actors/kubernetes/kubeconfig.ts';
import { Transport } from '../../actors/kubernetes/transport.ts';
import { systemClock } from '../../actors/runtime/clock.ts';
import { collectionOf, targetOf, type Kind, type KubeObject, type Named } from './objects.ts';

/** ebb's client, addressed by object, and with the calls that ebb itself must never make. */
export class Api {
  readonly kube: Connection;
  readonly #transport: Transport;

  constructor(kubeconfig: string) {
    const context = loadContext({ kubeconfig });
    this.kube = clientFor(context, systemClock);
    this.#transport = new Transport(context, systemClock);
  }

  async list<T extends KubeObject>(kind: Kind): Promise<T[]> {
    const collection = collectionOf(kind);
    const objects: T[] = [];
    for await (const { items } of this.kube.list(collection)) {
      objects.push(...items.map((item) => ({ ...(item as T), apiVersion: collection.apiVersion, kind })));
    }
    return objects;
  }

  get = <T extends KubeObject>(object: Named) =>
    unlessMissing(this.kube.get(targetOf(object))) as Promise<T | undefined>;

  create<T extends KubeObject>(object: T): Promise<T> {
    const collection = collectionOf(object.kind, object.metadata.namespace ?? 'default');
    return this.kube.create(collection, object) as Promise<T>;
  }

  patch = <T extends Named>(object: T, patch: object, subresource?: string) =>
    this.kube.patch(targetOf(object, subresource), patch) as Promise<T>;

  /** A patch that fails with 409 if the object has changed since it was read. */
  async update(object: Named, patch: { metadata?: object; spec?: object; status?: object }): Promise<void> {
    const metadata = { ...patch.metadata, resourceVersion: object.metadata.resourceVersion };
    await this.patch(object, { ...patch, metadata }, patch.status && 'status');
  }

  async delete(object: Named): Promise<void> {
    await unlessMissing(this.kube.delete(targetOf(object), { preconditions: { uid: object.metadata.uid } }));
  }

  evict = (pod: Named) =>
    this.kube.create(targetOf(pod, 'eviction'), {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name: pod.metadata.name },
      deleteOptions: { preconditions: { uid: pod.metadata.uid } },
    });

  /** Deletes a pod with no grace period, as its kubelet does once the containers have stopped. */
  async reap({ metadata: { namespace, name, uid } }: Named): Promise<void> {
    const body = { gracePeriodSeconds: 0, preconditions: { uid } };
    await unlessMissing(this.#send('DELETE', `/api/v1/namespaces/${namespace}/pods/${name}`, body));
  }

  isReady = () =>
    this.#send('GET', '/readyz').then(
      () => true,
      () => false,
    );

  close(): void {
    this.kube.close();
    this.#transport.close();
  }

  #send(method: 'GET' | 'DELETE', path: string, body?: object): Promise<string> {
    return this.#transport.send({ method, path, body, action: `${method} ${path}`, timeoutMs: 15_000 }, text);
  }
}
