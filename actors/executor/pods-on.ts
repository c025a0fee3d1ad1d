// A node's pods as of now. Before Kubernetes 1.31, or on an old etcd, a plain list reads every pod in the cluster to
// find them. The server's cache has an index, but there it learns of the present version only from a change to some pod.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import type { KubeClient, ListOptions, Page } from '../kubernetes/client.ts';
import { listAll } from '../kubernetes/list.ts';
import { factOf, PODS } from './api.ts';

const CACHE_CATCHES_UP_MS = 750;
/** Listing it costs nothing and tells the present resource version. */
const UNUSED_NAMESPACE = 'kube-ebb-unused';
const ANY_VERSION = '0';

/** Plain lists take turns, or a hundred draining nodes would bring a slow server down. */
const lastInLine = new WeakMap<KubeClient, Promise<unknown>>();

/** With an empty name, the pods that are not bound. */
export async function podsOn(kube: KubeClient, node: string): Promise<PodFact[]> {
  const fieldSelector = `spec.nodeName=${node}`;
  const { resourceVersion: present } = await listAll(kube, { ...PODS, namespace: UNUSED_NAMESPACE }, () => {});
  const answered = new AbortController();

  async function fromCache(options: ListOptions): Promise<Page | undefined> {
    try {
      for await (const page of kube.list(PODS, { fieldSelector, ...options })) return page;
    } catch {
      // A plain list answers instead, or says what is wrong.
    }
    return undefined;
  }

  async function inTurn(): Promise<Pick<Page, 'items'>> {
    answered.signal.throwIfAborted();
    // A server that is only slow must not be given more to do.
    const cached = await fromCache({ notOlderThan: ANY_VERSION });
    if (cached && Number(cached.resourceVersion) >= Number(present)) return cached;
    answered.signal.throwIfAborted();
    return listAll(kube, { ...PODS, fieldSelector }, (pod) => pod);
  }

  function whicheverIsFirst() {
    const turn = Promise.allSettled([lastInLine.get(kube)]).then(inTurn);
    lastInLine.set(kube, turn);
    const patient = fromCache({ notOlderThan: present, signal: answered.signal }).then((page) => page ?? turn);
    return Promise.race([turn, patient]).finally(() => answered.abort());
  }

  const soon = await fromCache({ notOlderThan: present, timeoutMs: CACHE_CATCHES_UP_MS });
  return (soon ?? (await whicheverIsFirst())).items.flatMap((pod) => factOf('Pod', pod) ?? []);
}
