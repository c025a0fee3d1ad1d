// An API server for the faults that a real one cannot be made to show on demand.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { clientFor } from '../../../actors/kubernetes/client.ts';
import { systemClock, type Clock } from '../../../actors/runtime/clock.ts';

type KubeObject = { metadata: { name: string; [field: string]: unknown }; [field: string]: unknown };
type Handler = (response: ServerResponse, request: IncomingMessage) => unknown;

export const refuse =
  (code: number, headers = {}, body = {}): Handler =>
  (response) =>
    response.writeHead(code, headers).end(JSON.stringify({ kind: 'Status', code, message: `mock ${code}`, ...body }));

export class MockApi {
  url = '';
  readonly requests: { url: URL; headers: IncomingMessage['headers']; method: string }[] = [];
  /** Plurals that answer 404. */
  readonly absent = new Set<string>();
  readonly #objects = new Map<string, Map<string, KubeObject>>();
  readonly #history: { plural: string; line: string }[] = [];
  readonly #watches = new Map<ServerResponse, string>();
  readonly #faults: { pattern: RegExp; handler: Handler; times: number }[] = [];
  readonly #server = createServer((request, response) => this.#serve(request, response));

  static async start(): Promise<MockApi> {
    const api = new MockApi();
    await once(api.#server.listen(0, '127.0.0.1'), 'listening');
    api.url = `http://127.0.0.1:${(api.#server.address() as AddressInfo).port}`;
    return api;
  }

  client = (user = {}, clock: Clock = systemClock) =>
    clientFor({ name: 'mock', cluster: { server: this.url }, user }, clock);

  /** Answers the next requests whose path and query match. Returns the function that lifts the fault. */
  fault(pattern: RegExp, handler: Handler, times = 1): () => void {
    const fault = { pattern, handler, times };
    this.#faults.push(fault);
    return () => void (fault.times = 0);
  }

  put(plural: string, object: KubeObject): void {
    this.#of(plural).set(object.metadata.name, this.#record(plural, 'MODIFIED', object));
  }

  remove(plural: string, name: string): void {
    this.#record(plural, 'DELETED', this.#of(plural).get(name)!);
    this.#of(plural).delete(name);
  }

  /** Removes an object with no event, so that only a list can tell. */
  lose(plural: string, name: string): void {
    this.#of(plural).delete(name);
  }

  watches = (plural: string) => [...this.#watches].filter(([, of]) => of === plural).map(([response]) => response);

  lists = (plural: string) =>
    this.requests.filter(({ url }) => url.pathname.endsWith(plural) && !/watch=|continue=/.test(url.search)).length;

  stop(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  #of(plural: string) {
    if (!this.#objects.has(plural)) this.#objects.set(plural, new Map());
    return this.#objects.get(plural)!;
  }

  #record(plural: string, type: string, given: KubeObject): KubeObject {
    const object = { ...given, metadata: { ...given.metadata, resourceVersion: String(this.#history.length + 1) } };
    const line = `${JSON.stringify({ type, object })}\n`;
    this.#history.push({ plural, line });
    for (const watch of this.watches(plural)) watch.write(line);
    return object;
  }

  #serve(request: IncomingMessage, response: ServerResponse): unknown {
    const url = new URL(request.url!, this.url);
    const plural = url.pathname.split('/').at(-1)!;
    const number = (name: string) => Number(url.searchParams.get(name));
    this.requests.push({ url, headers: request.headers, method: request.method! });

    const fault = this.#faults.find(({ pattern, times }) => times > 0 && pattern.test(request.url!));
    if (fault) fault.times--;
    if (fault) return fault.handler(response, request);
    if (this.absent.has(plural)) return refuse(404)(response, request);

    if (url.searchParams.has('watch')) {
      response.flushHeaders();
      for (const past of this.#history.slice(number('resourceVersion'))) {
        if (past.plural === plural) response.write(past.line);
      }
      const timer = setTimeout(() => response.end(), 1000 * number('timeoutSeconds'));
      this.#watches.set(response, plural);
      return response.on('close', () => this.#watches.delete(response) && clearTimeout(timer));
    }
    const all = [...this.#of(plural).values()];
    const end = number('continue') + number('limit');
    const metadata = { resourceVersion: String(this.#history.length), continue: end < all.length ? String(end) : '' };
    return response.end(JSON.stringify({ metadata, items: all.slice(number('continue'), end) }));
  }
}

export const aNode = (name: string, labels = {}) => ({
  metadata: { name, uid: `uid-${name}`, labels },
  status: { allocatable: { cpu: '4', memory: '16Gi', pods: '110' }, conditions: [{ type: 'Ready', status: 'True' }] },
});

export const aPod = (name: string, nodeName = 'a', container = {}) => ({
  metadata: { name, namespace: 'shop', uid: `uid-${name}` },
  spec: { nodeName, containers: [{ name: 'app', image: 'app:1', ...container }] },
  status: { phase: 'Running' },
});
