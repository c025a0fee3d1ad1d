// Turns a kubeconfig context into the TLS options and headers of a request.
import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node';
import { BadInput, Failure } from '../../protocol/errors.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Context } from './kubeconfig.ts';

/** As often as client-go rereads a token file. */
const KEEP_MS = 60_000;

type Options = RequestOptions & { headers: OutgoingHttpHeaders; secureContext: SecureContext };

export class Credentials {
  #context: Context;
  readonly #clock: Clock;
  #cached?: { options: Promise<Options>; until: number };
  #plugins?: KubeConfig;

  constructor(context: Context, clock: Clock) {
    this.#context = context;
    this.#clock = clock;
  }

  /** Takes up a kubeconfig that has changed. */
  renew(context: Context): void {
    this.#context = context;
    this.#cached = this.#plugins = undefined;
  }

  /** Requests made together share one run of a login plugin. */
  current(): Promise<Options> {
    if (this.#cached && this.#clock.now() < this.#cached.until) return this.#cached.options;
    const options = this.#load();
    options.catch(() => this.reject(options));
    this.#cached = { options, until: this.#clock.now() + KEEP_MS };
    return options;
  }

  /** Forgets credentials that did not work, unless newer ones have replaced them already. */
  reject(options: Promise<Options>): void {
    if (this.#cached?.options === options) this.#cached = this.#plugins = undefined;
  }

  async #load(): Promise<Options> {
    const { name, cluster, user } = this.#context;
    const options = writtenCredentials(this.#context);
    if (!user.exec && !user['auth-provider'] && !cluster['proxy-url']) return options;
    try {
      this.#plugins ??= await pluginsFor(this.#context);
      await this.#plugins.applyToHTTPSOptions(options);
    } catch (error) {
      // The JSON parser's message quotes what the plugin printed, which may be a token.
      const cause =
        error instanceof SyntaxError ? 'it printed no credential' : redacted((error as Error).message, user);
      const plugin = user.exec?.command ?? user['auth-provider']?.name ?? 'its proxy';
      throw new Failure(
        `Cannot log in to "${name}" with ${plugin}: ${cause || 'it failed'}. Check that kubectl works with this context.`,
      );
    }
    // A plugin may have given a certificate.
    options.secureContext = createSecureContext(options);
    // Its agent keeps no connection alive, so it is used only where it carries a proxy.
    if (!cluster['proxy-url']) delete options.agent;
    return options;
  }
}

/** A plugin's complaint goes to the log and to NATS, and may quote its environment or a token. */
function redacted(text: string, { exec }: Context['user']): string {
  const values = (exec?.env ?? []).map(({ value }) => value).filter((value) => value.length > 3);
  const hidden = values.reduce((rest, value) => rest.replaceAll(value, '[hidden]'), text);
  return hidden
    .replace(/[\w+=-]{20,}/g, (word) => (/\d/.test(word) ? '[hidden]' : word))
    .trim()
    .slice(0, 500);
}

/** What the kubeconfig and the files that it names give, without running any plugin. */
export function writtenCredentials({ name, cluster, user }: Context): Options {
  const pem = (data?: string | null, file?: string | null) =>
    data ? Buffer.from(data, 'base64') : file ? readFileSync(file) : undefined;
  try {
    const tls = {
      ca: pem(cluster['certificate-authority-data'], cluster['certificate-authority']),
      cert: pem(user['client-certificate-data'], user['client-certificate']),
      key: pem(user['client-key-data'], user['client-key']),
    };
    // One for all connections. It also finds a damaged key now, where it would later pass for a network fault.
    const secureContext = createSecureContext(tls);
    const token = (user.tokenFile ? readFileSync(user.tokenFile, 'utf8') : user.token)?.trim();
    const headers: OutgoingHttpHeaders = {};
    if (token) headers.Authorization = `Bearer ${token}`;
    if (user.as) headers['Impersonate-User'] = user.as;
    if (user['as-groups']) headers['Impersonate-Group'] = user['as-groups'];
    const options = {
      ...tls,
      secureContext,
      servername: cluster['tls-server-name'] || undefined,
      rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
      auth: user.username ? `${user.username}:${user.password ?? ''}` : undefined,
    };
    return { ...options, headers };
  } catch (error) {
    const cause = (error as Error).message;
    throw new BadInput(`Cannot load the credentials of "${name}": ${cause}. Mend the kubeconfig or fetch a new one.`);
  }
}

/** client-node takes 300 ms and 75 MB to import, so only login plugins and proxies pay for it. */
async function pluginsFor({ name, cluster, user }: Context): Promise<KubeConfig> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const spec = { interactive: false, cluster: user.exec?.provideClusterInfo ? cluster : undefined };
  // Plugins learn from this which version to answer in. client-node does not set it.
  const info = JSON.stringify({ apiVersion: user.exec?.apiVersion, kind: 'ExecCredential', spec });
  const exec = user.exec && {
    command: user.exec.command,
    args: user.exec.args ?? [],
    env: [...(user.exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: info }],
  };
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name,
      server: cluster.server,
      proxyUrl: cluster['proxy-url'] || undefined,
      // client-node takes plain HTTP only with this set.
      skipTLSVerify: cluster['insecure-skip-tls-verify'] || new URL(cluster.server).protocol === 'http:',
    },
    { name, exec, authProvider: user['auth-provider'] },
  );
  return config;
}
