// The HTTP endpoint of `ebb run --listen`. It only answers questions, so it asks for no credentials.
import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Registry } from 'prom-client';
import { BadInput, Failure } from '../../protocol/errors.ts';

const [MOST_CONNECTIONS, REQUEST_MS] = [256, 10_000];

export type Answers = {
  registry: Registry;
  /** Why this replica cannot take on work. */
  unready(): string[];
};

export class Endpoint {
  /** Absent while ebb is starting. */
  answers?: Answers;
  readonly #server: Server = createServer({ requestTimeout: REQUEST_MS }, ({ method, url = '' }, response) => {
    if (method !== 'GET' && method !== 'HEAD') return reply(response.setHeader('Allow', 'GET, HEAD'), 405, 'use GET');
    this.#answer(url.split('?')[0]!, response).catch(({ message }: Error) => reply(response, 500, message));
  });

  static async open(address: string): Promise<Endpoint> {
    const [where, endpoint] = [parseAddress(address), new Endpoint()];
    endpoint.#server.maxConnections = MOST_CONNECTIONS;
    // Whatever else ends the run must end the process too.
    await once(endpoint.#server.listen(where).unref(), 'listening').catch(({ message }: Error) => {
      throw new Failure(`Cannot listen on ${address}: ${message}. Pass another --listen.`);
    });
    return endpoint;
  }

  get url(): string {
    const { address, family, port } = this.#server.address() as AddressInfo;
    return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(path: string, response: ServerResponse): Promise<void> {
    if (path === '/healthz') return reply(response, 200, 'ok');
    if (path !== '/readyz' && path !== '/metrics') return reply(response, 404, 'try /metrics, /healthz or /readyz');
    if (!this.answers) return reply(response, 503, 'ebb is starting');
    const { registry } = this.answers;
    if (path === '/metrics') return reply(response, 200, await registry.metrics(), registry.contentType);
    const causes = this.answers.unready();
    reply(response, causes.length > 0 ? 503 : 200, causes.join('\n') || 'ok');
  }
}

function reply(response: ServerResponse, status: number, text: string, type = 'text/plain; charset=utf-8'): void {
  response.writeHead(status, { 'Content-Type': type }).end(`${text.trimEnd()}\n`);
}

/** A port alone is on loopback. `*` is every interface, of IPv4 and IPv6 alike. */
export function parseAddress(address: string): { host: string | undefined; port: number } {
  const [, bracketed, plain, port] = /^(?:(?:\[([^\]]+)\]|([^:[\]]*)):)?(\d+)$/.exec(address.trim()) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new BadInput(`Cannot listen on "${address}". Give --listen as 8080 for loopback, HOST:8080, or *:8080.`);
  return { host: plain === '*' ? undefined : (bracketed ?? (plain || '127.0.0.1')), port: Number(port) };
}
