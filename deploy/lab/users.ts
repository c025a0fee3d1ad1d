import { randomUUID } from 'node:crypto';
import type { Api } from './api.ts';
import { KINDS, targetOf } from './objects.ts';
import { waitFor } from './wait.ts';

export type Rule = { apiGroups: string[]; resources: string[]; verbs: string[]; resourceNames?: string[] };

/** The token of a new service account that may do what `rules` allow and no more. */
export async function tokenFor(api: Api, rules: Rule[]): Promise<string> {
  const name = `user-${randomUUID()}`;
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace: 'default' } };
  const rbac = { apiVersion: KINDS.ClusterRole.apiVersion, metadata: { name } };
  // A right that means nothing, by which to see that the server has taken in the role and its binding.
  const marker = { apiGroups: [''], resources: ['markers'], verbs: ['get'] };
  await api.create(account);
  await api.create({ ...rbac, kind: 'ClusterRole', rules: [...rules, marker] });
  await api.create({
    ...rbac,
    kind: 'ClusterRoleBinding',
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', ...account.metadata }],
  });
  await waitFor('the role to take effect', async () => {
    const review = await api.kube.create(
      { apiVersion: 'authorization.k8s.io/v1', plural: 'subjectaccessreviews' },
      {
        spec: {
          user: `system:serviceaccount:default:${name}`,
          resourceAttributes: { resource: 'markers', verb: 'get' },
        },
      },
    );
    return (review as { status: { allowed: boolean } }).status.allowed;
  });
  const request = await api.kube.create(targetOf(account, 'token'), { spec: { expirationSeconds: 86_400 } });
  return (request as { status: { token: string } }).status.token;
}
