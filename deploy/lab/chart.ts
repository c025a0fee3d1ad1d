// The Helm chart, through the real helm.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { loadAll } from 'js-yaml';
import type { Api } from './api.ts';
import { createAll } from './load.ts';
import type { KubeObject } from './objects.ts';
import { program } from './programs.ts';
import { tokenOf } from './users.ts';

export const CHART = fileURLToPath(new URL('deploy/chart', import.meta.resolve('kube-ebb/package.json')));
export const RELEASE = ['kube-ebb', CHART, '--namespace', 'ebb'];
export const ACCOUNT = { name: 'kube-ebb', namespace: 'ebb' };

/** It sees no cluster but that of a `--kubeconfig` among the arguments. */
export async function helm(...args: string[]): Promise<string> {
  const env = { ...process.env, KUBECONFIG: '/dev/null' };
  return (await promisify(execFile)(program('helm'), args, { env })).stdout;
}

export const settingsFor = (values: object) =>
  Object.entries(values).flatMap(([key, value]) => ['--set-json', `${key}=${JSON.stringify(value)}`]);

export async function renderChart(values: object = {}, ...flags: string[]): Promise<KubeObject[]> {
  return loadAll(await helm('template', ...RELEASE, ...settingsFor(values), ...flags)).filter(Boolean) as KubeObject[];
}

/** Creates the chart's account and roles, and nothing else of it. Resolves to the account's token. */
export async function chartToken(api: Api, values: object = {}): Promise<string> {
  const objects = await renderChart(values, '--show-only', 'templates/rbac.yaml');
  await createAll(api, objects, { controlled: false });
  return tokenOf(api, ACCOUNT, [
    { verb: 'create', resource: 'pods', subresource: 'eviction' },
    { verb: 'create', resource: 'configmaps', namespace: 'kube-system' },
  ]);
}
