// Every permission that `ebb run` uses. `run` and `doctor` check this list, and a test holds the chart and the manual to it.
import { z } from 'zod';
import { KINDS, type Kind } from '../../protocol/kubernetes/kinds.ts';
import { OWN_OBJECT_NAME } from '../../protocol/names.ts';
import { append } from '../../workers/rules/label-index.ts';
import { hasStatus, type KubeClient } from './client.ts';

/** With no `namespace` it spans the cluster. `resource` may end in a subresource, as in a role. */
export type Right = { verb: string; group: string; resource: string; namespace?: string; name?: string };

const on = (group: string, resource: string, ...verbs: string[]): Right[] =>
  verbs.map((verb) => ({ verb, group, resource }));

// A role cannot grant `create` by name.
const own = (namespace: string, rights: Right[]) =>
  rights.map((right) => ({ ...right, namespace, ...(right.verb !== 'create' && { name: OWN_OBJECT_NAME }) }));

const KIND_LIST: Kind[] = Object.values(KINDS);

/** `namespace` is ebb's own. */
export const rightsTo = {
  read: (namespace: string): Right[] =>
    KIND_LIST.flatMap(({ apiVersion, plural, onlyName }) => {
      const rights = on(apiVersion.replace(/\/?[^/]+$/, ''), plural, 'list', 'watch');
      return onlyName ? own(namespace, rights) : rights;
    }),

  act: (namespace: string): Right[] => [
    ...on('', 'nodes', 'get', 'patch'),
    ...on('', 'pods/eviction', 'create'),
    ...on('karpenter.sh', 'nodeclaims', 'get', 'create', 'patch', 'delete'),
    ...on('karpenter.sh', 'machines', 'get', 'create', 'patch', 'delete'),
    ...on('karpenter.sh', 'nodepools', 'get'),
    ...on('karpenter.sh', 'provisioners', 'get', 'patch'),
    ...own(namespace, on('coordination.k8s.io', 'leases', 'get', 'create', 'update', 'patch')),
    ...own(namespace, on('', 'configmaps', 'get', 'create', 'patch')),
  ],

  /** Without it ebb works all the same. */
  tell: (): Right[] => on('events.k8s.io', 'events', 'create'),

  /** In a namespace whose lone replicas surge. */
  surge: (namespace: string): Right[] =>
    [...on('apps', 'deployments', 'get'), ...on('', 'pods', 'get', 'patch')].map((right) => ({ ...right, namespace })),
};

/** Leaves out the rights to custom resources that are not among the `served` plurals. */
export const neededWith = (served: string[], rights: Right[]) =>
  rights.filter(
    ({ resource }) =>
      served.includes(resource) || !KIND_LIST.some(({ plural, optional }) => optional && plural === resource),
  );

/** Such as "get/patch nodes, create leases in kube-system". */
export function describeRights(rights: Right[]): string {
  const verbs = new Map<string, string[]>();
  for (const { verb, resource, namespace } of rights)
    append(verbs, namespace ? `${resource} in ${namespace}` : resource, verb);
  return [...verbs].map(([what, its]) => `${its.join('/')} ${what}`).join(', ');
}

const REVIEWS = { apiVersion: 'authorization.k8s.io/v1', plural: 'selfsubjectaccessreviews' };
const Review = z.object({ status: z.object({ allowed: z.boolean() }) });

/** Asks the API server. One that will not review access gets the benefit of the doubt. */
export async function deniedOf(kube: KubeClient, rights: Right[], signal?: AbortSignal): Promise<Right[]> {
  const isDenied = (right: Right) => {
    const [resource, subresource] = right.resource.split('/');
    return kube.create(REVIEWS, { spec: { resourceAttributes: { ...right, resource, subresource } } }, { signal }).then(
      (review) => Review.safeParse(review).data?.status.allowed === false,
      (error: unknown) => {
        if (hasStatus(error, 403, 404, 429)) return false;
        throw error;
      },
    );
  };
  const denied = await Promise.all(rights.map(isDenied));
  return rights.filter((_, index) => denied[index]);
}
