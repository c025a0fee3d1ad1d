import { hasStatus, unlessMissing } from '../../actors/kubernetes/errors.ts';
import type { Api } from './api.ts';
import { collectionOf, keyOf, KINDS, type Kind, type KubeObject, type OwnerReference } from './objects.ts';
import { inParallel, waitFor } from './wait.ts';

const ORDER = Object.keys(KINDS) as Kind[];

/** Their controllers work out their status, and say so in `observedGeneration`. */
export const CONTROLLED = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'PodDisruptionBudget'];

/** The API server drops the status of a new object, unless it is a node. */
const keepsStatus = ({ kind }: KubeObject) => kind === 'Node' || kind === 'Namespace';

/**
 * Creates objects as a dump has them, status included, and returns them as stored. The server gives each a new UID and
 * creation time, so owners are found again by kind and name. Missing namespaces are created.
 */
export async function createAll(api: Api, objects: KubeObject[], { controlled }: { controlled: boolean }) {
  for (const { kind } of objects) collectionOf(kind);
  const namespaces = new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []));
  const given = objects.filter(({ kind }) => kind === 'Namespace');
  await inParallel([...new Set([...namespaces, ...given.map(keyOf)])], async (name) => {
    const labels = given.find((namespace) => namespace.metadata.name === name)?.metadata.labels;
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
    await api.create(namespace).catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
      return api.patch(namespace, { metadata: { labels } });
    });
  });

  const stored = new Map<string, KubeObject>();
  const idOf = (kind: string, name: string, namespace = 'default') =>
    `${kind}/${KINDS[kind as Kind].namespaced ? namespace : ''}/${name}`;

  async function withStoredUid(owner: OwnerReference, { metadata: { namespace, name } }: KubeObject) {
    // The garbage collector leaves alone what belongs to a kind that the cluster does not have.
    if (!(owner.kind in KINDS)) return owner;
    const found =
      stored.get(idOf(owner.kind, owner.name, namespace)) ??
      (await api.get({ kind: owner.kind, metadata: { name: owner.name, namespace } }));
    if (!found) throw new Error(`${name} belongs to the ${owner.kind} ${owner.name}. Load that too.`);
    return { ...owner, uid: found.metadata.uid! };
  }

  async function create(object: KubeObject): Promise<void> {
    const { name, namespace, labels, annotations, finalizers, ownerReferences: owners = [] } = object.metadata;
    const ownerReferences = await Promise.all(owners.map((owner) => withStoredUid(owner, object)));
    const metadata = { name, namespace, labels, annotations, finalizers, ownerReferences };
    let created: KubeObject = await api.create({ ...object, metadata });
    const hasController = CONTROLLED.includes(object.kind);
    if (object.status && !keepsStatus(object) && !(hasController && controlled)) {
      const status = hasController ? { ...object.status, observedGeneration: 1 } : object.status;
      created = await api.patch(created, { status }, 'status');
    }
    stored.set(idOf(object.kind, name, namespace), created);
  }

  for (const kind of ORDER.filter((kind) => kind !== 'Namespace')) {
    await inParallel(
      objects.filter((object) => object.kind === kind),
      create,
    );
  }
  await inParallel(
    objects.filter(({ metadata }) => metadata.deletionTimestamp),
    (object) => api.delete(stored.get(idOf(object.kind, object.metadata.name, object.metadata.namespace))!),
  );
  return [...stored.values()];
}

/** Waits until the controllers have looked at every workload and PDB. */
export async function observed(api: Api, objects: KubeObject[]): Promise<void> {
  for (const kind of CONTROLLED.filter((kind) => objects.some((object) => object.kind === kind))) {
    await waitFor(`the controller of each ${kind}`, async () =>
      (await api.list(kind as Kind)).every(({ status }) => status?.observedGeneration),
    );
  }
}

/** Namespaces stay too: no controller here would finish deleting one. */
const WIPED = ORDER.slice(ORDER.indexOf('PriorityClass'));

const belongsToKubernetes = ({ kind, metadata: { name } }: KubeObject) =>
  (kind === 'PriorityClass' && name.startsWith('system-')) ||
  (kind === 'Service' && name === 'kubernetes') ||
  (kind === 'Lease' && name.startsWith('apiserver-')) ||
  (kind === 'ConfigMap' && name.includes('apiserver-'));

/** Deletes whatever was loaded or has come of it, finalizers or not. */
export async function wipe(api: Api): Promise<void> {
  async function remove(object: KubeObject): Promise<void> {
    await (object.kind === 'Pod' ? api.reap(object) : api.delete(object));
    if (object.metadata.finalizers) await unlessMissing(api.patch(object, { metadata: { finalizers: null } }));
  }
  await waitFor('an empty cluster', async () => {
    let found = 0;
    for (const kind of WIPED) {
      const objects = ((await unlessMissing(api.list(kind))) ?? []).filter((object) => !belongsToKubernetes(object));
      found += objects.length;
      await inParallel(objects, (object) =>
        remove(object).catch((error: unknown) => {
          if (!hasStatus(error, 409)) throw error;
        }),
      );
    }
    return found === 0;
  });
}
