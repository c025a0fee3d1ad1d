// A surge touches nothing but the pod, so no HPA or GitOps controller has anything to fight. With its template hash under
// another key it leaves its ReplicaSet, which makes a successor, while its Services go on selecting it.
import { z } from 'zod';
import type { PodFact, Policy } from '../../protocol/cluster/facts.ts';
import { Labels } from '../../protocol/cluster/scheduling.ts';
import { SURGE, SURGING } from '../../protocol/names.ts';
import { withControl } from '../../protocol/reduce/pod.ts';
import { optsIn } from '../../workers/rules/surge.ts';
import { unlessMissing, type KubeClient } from '../kubernetes/client.ts';
import { factOf, podTarget, retryConflicts } from './api.ts';

const TEMPLATE_HASH = 'pod-template-hash';

const Deployment = z.object({
  metadata: z.object({ annotations: Labels.default({}) }),
  spec: z.object({
    replicas: z.number(),
    strategy: z.object({ rollingUpdate: z.object({ maxSurge: z.coerce.string() }).optional() }),
  }),
});

/** What a ReplicaSet says of its Deployment can be out of date, so the Deployment has the last word. */
export async function allowsSurge(kube: KubeClient, namespace: string, name: string, policy: Policy) {
  const object = await unlessMissing(kube.get({ apiVersion: 'apps/v1', plural: 'deployments', namespace, name }));
  if (object === undefined) return false;
  const { metadata, spec } = Deployment.parse(object);
  const annotation = metadata.annotations[SURGE];
  const hasRoom = parseInt(spec.strategy.rollingUpdate?.maxSurge ?? '0') > 0;
  return spec.replicas === 1 && hasRoom && optsIn(annotation ? annotation === 'true' : undefined, namespace, policy);
}

// Loose, because the list is replaced whole.
const Editable = z.object({
  metadata: z.object({
    resourceVersion: z.string(),
    labels: Labels.default({}),
    ownerReferences: z.array(z.looseObject({ kind: z.string() })).default([]),
  }),
});

/** The pod as it is now, unless it is gone. */
export async function readPod(kube: KubeClient, pod: PodFact) {
  const object = await unlessMissing(kube.get(podTarget(pod)));
  const fact = object === undefined ? undefined : factOf('Pod', object);
  return fact?.uid === pod.uid ? { ...fact, ...Editable.parse(object) } : undefined;
}

function moveHash(kube: KubeClient, pod: PodFact, from: string, to: string, applies: (pod: PodFact) => boolean) {
  return retryConflicts(async () => {
    const found = await readPod(kube, pod);
    const hash = found?.metadata.labels[from];
    if (!found || hash === undefined || !applies(found)) return found;
    const { resourceVersion, ownerReferences } = found.metadata;
    const metadata = {
      resourceVersion,
      labels: { [from]: null, [to]: hash },
      ownerReferences: withControl(ownerReferences, to === TEMPLATE_HASH),
    };
    const written = await unlessMissing(kube.patch(podTarget(pod), { metadata }));
    return written === undefined ? undefined : factOf('Pod', written);
  });
}

/** Resolves to whether the pod is surging. One that is not Ready has no service to keep up. */
export const takeOut = async (kube: KubeClient, pod: PodFact): Promise<boolean> =>
  (await moveHash(kube, pod, TEMPLATE_HASH, SURGING, ({ ready, terminating }) => ready && !terminating))?.surging ??
  false;

/** Its ReplicaSet then has a pod too many, and deletes one that is not Ready before one that is. */
export async function putBack(kube: KubeClient, pod: PodFact): Promise<void> {
  await moveHash(kube, pod, SURGING, TEMPLATE_HASH, ({ surging }) => surging === true);
}
