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
  return tokenOf(api, account.metadata, [{ resource: 'markers', verb: 'get' }]);
}

/** Waits until the account has the `rights`, since the server takes in roles a moment after it has stored them. */
export async function tokenOf(api: Api, metadata: { name: string; namespace: string }, rights: object[]) {
  const user = `system:serviceaccount:${metadata.namespace}:${metadata.name}`;
  for (const resourceAttributes of rights) {
    await waitFor('the role to take effect', async () => {
      const reviews = { apiVersion: 'authorization.k8s.io/v1', plural: 'subjectaccessreviews' };
      const review = await api.kube.create(reviews, { spec: { user, resourceAttributes } });
      return (review as { status: { allowed: boolean } }).status.allowed;
    });
  }
  const target = targetOf({ kind: 'ServiceAccount', metadata }, 'token');
  const request = await api.kube.create(target, { spec: { expirationSeconds: 86_400 } });
  return (request as { status: { token: string } }).status.token;
}
