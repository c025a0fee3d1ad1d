// Finds and merges kubeconfigs by kubectl's rules. client-node's loader differs from them: it drops `tokenFile`, lets
// the last file win, refuses repeated names, and falls back on localhost:8080.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { decodeBuffer } from 'encoding-sniffer';
import { loadAll, YAMLException } from 'js-yaml';
import { z } from 'zod';
import { BadInput } from '../../protocol/errors.ts';

export const IN_CLUSTER = 'in-cluster';
const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

const text = z.string().nullish();

/** Paths in a kubeconfig are relative to its own folder. */
function kubeconfigIn(folder: string) {
  const path = text.transform((file) => file && resolve(folder, file)).optional();
  const cluster = z.object({
    server: text,
    'certificate-authority': path,
    'certificate-authority-data': text,
    'insecure-skip-tls-verify': z.boolean().nullish(),
    'tls-server-name': text,
    'proxy-url': text,
  });
  const exec = z.object({
    apiVersion: text,
    command: z.string().transform((command) => (command.includes('/') ? resolve(folder, command) : command)),
    args: z.array(z.string()).nullish(),
    env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
    provideClusterInfo: z.boolean().nullish(),
  });
  const user = z.object({
    token: text,
    tokenFile: path,
    'client-certificate': path,
    'client-certificate-data': text,
    'client-key': path,
    'client-key-data': text,
    username: text,
    password: text,
    as: text,
    'as-groups': z.array(z.string()).nullish(),
    exec: exec.nullish(),
    'auth-provider': z.looseObject({ name: z.string() }).nullish(),
  });
  return z.object({
    'current-context': text,
    contexts: z.array(z.object({ name: z.string(), context: z.object({ cluster: text, user: text }) })).nullish(),
    clusters: z.array(z.object({ name: z.string(), cluster })).nullish(),
    users: z.array(z.object({ name: z.string(), user: user.nullish() })).nullish(),
  });
}
type Kubeconfig = z.infer<ReturnType<typeof kubeconfigIn>>;

/** Holds secrets: never log or publish it. */
export type Context = {
  name: string;
  cluster: NonNullable<Kubeconfig['clusters']>[number]['cluster'] & { server: string };
  user: NonNullable<NonNullable<Kubeconfig['users']>[number]['user']>;
};
export type ContextChoice = { kubeconfig?: string; context?: string };

export const loadContext = ({ kubeconfig, context }: ContextChoice, env = process.env): Context =>
  openKubeconfig(kubeconfig, env).choose(context);

/** With no name, `choose` gives the current context. */
export function openKubeconfig(
  kubeconfig: string | undefined,
  env = process.env,
): { names: string[]; choose: (name?: string) => Context } {
  const wanted = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = kubeconfig === undefined ? wanted.filter((file) => existsSync(file)) : [kubeconfig];
  if (files.length > 0) {
    const configs = files.map(read);
    return { names: namesIn(configs), choose: (name) => choose(configs, files.join(', '), name) };
  }
  // A KUBECONFIG that points nowhere must not send ebb to the cluster that it happens to run in.
  if (env.KUBERNETES_SERVICE_HOST && !env.KUBECONFIG)
    return { names: [IN_CLUSTER], choose: (name) => inCluster(env, name) };
  throw new BadInput(`There is no kubeconfig at ${wanted.join(' or ')}. Pass --kubeconfig FILE or set KUBECONFIG.`);
}

function read(file: string): Kubeconfig {
  try {
    return kubeconfigIn(dirname(file)).parse(
      loadAll(decodeBuffer(readFileSync(file), { defaultEncoding: 'utf-8', maxBytes: 3 }))[0] ?? {},
    );
  } catch (error) {
    throw new BadInput(`Cannot read the kubeconfig ${file}: ${cause(error)}. Mend it or pass another --kubeconfig.`);
  }
}

function cause(error: unknown): string {
  // The parser's own message quotes the file, tokens and all.
  if (error instanceof YAMLException) return `line ${(error.mark?.line ?? 0) + 1} is not valid YAML`;
  if (error instanceof z.ZodError)
    return `${error.issues[0]!.path.join('.') || 'its top'}: ${error.issues[0]!.message}`;
  return (error as Error).message;
}

const namesIn = (configs: Kubeconfig[]) => [
  ...new Set(configs.flatMap(({ contexts }) => contexts ?? []).map(({ name }) => name)),
];

/** The first file to set a value wins. */
function choose(configs: Kubeconfig[], source: string, asked: string | undefined): Context {
  const contexts = configs.flatMap((config) => config.contexts ?? []);
  const name = asked ?? configs.map((config) => config['current-context']).find(Boolean);
  const context = contexts.find((entry) => entry.name === name)?.context;
  if (!name || !context) {
    const known = namesIn(configs).join(', ');
    const fix = known ? `Pass --context with one of: ${known}.` : 'It lists none: pass another --kubeconfig.';
    throw new BadInput(`The kubeconfig ${source} has no ${name ? `context "${name}"` : 'current context'}. ${fix}`);
  }
  const broken = (lack: string) =>
    new BadInput(`The context "${name}" in ${source} ${lack}. Mend it or choose another --context.`);
  const cluster = configs.flatMap((config) => config.clusters ?? []).find((entry) => entry.name === context.cluster);
  const server = z.url({ protocol: /^https?$/ }).safeParse(cluster?.cluster.server).data;
  if (!cluster || !server) throw broken('has no cluster with an https:// server');
  const user = configs.flatMap((config) => config.users ?? []).find((entry) => entry.name === context.user);
  if (context.user && !user) throw broken(`names the user "${context.user}", who is not defined`);
  return { name, cluster: { ...cluster.cluster, server }, user: (isPrivate(new URL(server)) && user?.user) || {} };
}

/** Credentials never cross a network in the clear. */
const isPrivate = ({ protocol, hostname }: URL) =>
  protocol === 'https:' || ['localhost', '127.0.0.1', '[::1]'].includes(hostname);

function inCluster(env: NodeJS.ProcessEnv, asked: string | undefined): Context {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const name = IN_CLUSTER;
  if (asked !== undefined && asked !== name) {
    throw new BadInput(`There is no kubeconfig to hold the context "${asked}". Pass --kubeconfig, or drop --context.`);
  }
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    name,
    cluster: { server, 'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt` },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
  };
}
