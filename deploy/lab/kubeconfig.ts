export type Access = { name: string; server: string; certificate: string; token: string };

/** A kubeconfig with one context for each cluster, named after it. The first is current. */
export const kubeconfigText = (...clusters: Access[]) =>
  JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': clusters[0]?.name,
    contexts: clusters.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
    users: clusters.map(({ name, token }) => ({ name, user: { token } })),
    clusters: clusters.map(({ name, server, certificate }) => ({
      name,
      cluster: { server, 'certificate-authority-data': btoa(certificate) },
    })),
  });
