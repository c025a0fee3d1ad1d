// Asks the API server whether the executor may do its work, since finding out by trying would be half-way through a drain.
import { z } from 'zod';
import { Failure } from '../../protocol/errors.ts';
import { OWN_OBJECT_NAME } from '../../protocol/names.ts';
import { hasStatus, type Connection } from './client.ts';

type Right = { verb: string; group: string; resource: string; subresource?: string; namespace?: string; name?: string };

const REVIEWS = { apiVersion: 'authorization.k8s.io/v1', plural: 'selfsubjectaccessreviews' };
const Review = z.object({ status: z.object({ allowed: z.boolean() }) });

/** Each is needed only where it is installed. */
const KARPENTER_VERBS = {
  nodeclaims: ['get', 'create', 'patch', 'delete'],
  nodepools: ['get'],
  machines: ['get', 'create', 'patch', 'delete'],
  provisioners: ['get', 'patch'],
};

function rightsOfExecutor(namespace: string, served: string[]): Right[] {
  const on = (group: string, resource: string, verbs: string[]) => verbs.map((verb) => ({ verb, group, resource }));
  // A role cannot grant `create` by name.
  const own = (right: Right) => ({ ...right, namespace, ...(right.verb !== 'create' && { name: OWN_OBJECT_NAME }) });
  return [
    ...on('', 'nodes', ['get', 'patch']),
    { verb: 'create', group: '', resource: 'pods', subresource: 'eviction' },
    ...Object.entries(KARPENTER_VERBS).flatMap(([resource, verbs]) =>
      served.includes(resource) ? on('karpenter.sh', resource, verbs) : [],
    ),
    ...on('coordination.k8s.io', 'leases', ['get', 'create', 'update', 'patch']).map(own),
    ...on('', 'configmaps', ['get', 'create', 'patch']).map(own),
  ];
}

const describe = ({ verb, resource, subresource, namespace }: Right) =>
  `${verb} ${resource}${subresource ? `/${subresource}` : ''}${namespace ? ` in ${namespace}` : ''}`;

/** `served` are the plurals that the cluster has. A server that will not review access gets the benefit of the doubt. */
export async function checkWriteAccess(
  kube: Connection,
  namespace: string,
  served: string[],
  signal: AbortSignal,
): Promise<void> {
  const isDenied = (resourceAttributes: Right) =>
    kube.create(REVIEWS, { spec: { resourceAttributes } }, { signal }).then(
      (review) => Review.safeParse(review).data?.status.allowed === false,
      (error: unknown) => {
        if (hasStatus(error, 403, 404, 429)) return false;
        throw error;
      },
    );
  const rights = rightsOfExecutor(namespace, served);
  const denied = await Promise.all(rights.map(isDenied));
  const missing = rights.filter((_, index) => denied[index]).map(describe);
  if (missing.length > 0) {
    throw new Failure(
      `${kube.server} forbids ebb to ${missing.join(', ')}. Grant that with a role binding, or pass --dry-run.`,
    );
  }
}
