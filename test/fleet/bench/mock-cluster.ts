// Just enough of an API server for a live `ebb run`, and light enough to run a hundred on one core.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';

const EVENTS_KEPT = 100;
const ABSENT = ['provisioners', 'machines', 'nodeoverlays'];
const PATH = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/([^/]+))?(\/.+)?$/;

const keyOf = ({ namespace = '', name }) => `${namespace}/${name}`;

/** Clusters start from the same objects, so each is turned into text once. */
const texts = new WeakMap<object, string>();
const textOf = (object) => texts.get(object) ?? texts.set(object, JSON.stringify(object)).get(object);

function merged(target, patch) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = merged(result[key], value);
  }
  return result;
}

function matcher(query: URLSearchParams, namespace?: string) {
  const [field, wanted] = query.get('fieldSelector')?.split('=') ?? [];
  const label = query.get('labelSelector');
  return (object) =>
    (!namespace || object.metadata.namespace === namespace) &&
    (!field || field.split('.').reduce((value, part) => value?.[part], object) === wanted) &&
    (!label || object.metadata.labels?.[label] !== undefined);
}

export class MockCluster {
  readonly #tables = new Map();
  #version = 1;
  writesBesideLease = 0;

  /** `objects` are pairs of a plural and an object. */
  constructor(objects) {
    for (const [plural, object] of objects) this.#table(plural).objects.set(keyOf(object.metadata), object);
  }

  put(plural: string, given) {
    const object = this.#emit(plural, 'MODIFIED', given);
    this.#table(plural).objects.set(keyOf(object.metadata), object);
    return object;
  }

  remove(plural: string, object): void {
    if (this.#table(plural).objects.delete(keyOf(object.metadata))) this.#emit(plural, 'DELETED', object);
    if (plural === 'nodeclaims') this.remove('nodes', object);
  }

  async serve(url: URL, request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const [, namespace, plural, name, subresource] = PATH.exec(url.pathname) ?? [];
    const answer = (status: number, body = {}) => response.writeHead(status).end(JSON.stringify(body));
    if (!plural || ABSENT.includes(plural)) return answer(404);
    // There is no scheduler here to give an evicted pod a successor.
    if (subresource) return answer(429);
    const { method } = request;
    if (method === 'GET' && !name) {
      const query = url.searchParams;
      return query.has('watch') ? this.#watch(plural, query, response) : this.#list(plural, query, namespace, response);
    }
    if (method !== 'GET' && plural !== 'leases') this.writesBesideLease++;
    const body = method === 'GET' ? undefined : await json(request);
    if (method === 'POST')
      return answer(201, this.put(plural, merged(body, { metadata: namespace ? { namespace } : {} })));
    const stored = this.#table(plural).objects.get(keyOf({ namespace, name }));
    if (!stored) return answer(404);
    if (method === 'DELETE') this.remove(plural, stored);
    return answer(200, method === 'PUT' || method === 'PATCH' ? this.put(plural, merged(stored, body)) : stored);
  }

  #table(plural: string) {
    if (!this.#tables.has(plural)) this.#tables.set(plural, { objects: new Map(), events: [], watches: new Set() });
    return this.#tables.get(plural);
  }

  #emit(plural: string, type: string, given) {
    const { events, watches } = this.#table(plural);
    const object = { ...given, metadata: { ...given.metadata, resourceVersion: String(++this.#version) } };
    const line = `${JSON.stringify({ type, object })}\n`;
    if (events.push({ version: this.#version, line }) > EVENTS_KEPT) events.shift();
    for (const watch of watches) watch.write(line);
    return object;
  }

  #list(plural: string, query: URLSearchParams, namespace: string | undefined, response: ServerResponse): void {
    const all = [...this.#table(plural).objects.values()].filter(matcher(query, namespace));
    const start = Number(query.get('continue'));
    const end = start + Number(query.get('limit') ?? Infinity);
    const metadata = { resourceVersion: String(this.#version), continue: end < all.length ? String(end) : '' };
    response.end(`{"metadata":${JSON.stringify(metadata)},"items":[${all.slice(start, end).map(textOf).join()}]}`);
  }

  #watch(plural: string, query: URLSearchParams, response: ServerResponse): void {
    const { events, watches } = this.#table(plural);
    response.flushHeaders();
    for (const { version, line } of events) if (version > Number(query.get('resourceVersion'))) response.write(line);
    watches.add(response);
    const timer = setTimeout(
      () => watches.delete(response) && response.end(),
      1000 * Number(query.get('timeoutSeconds')),
    );
    response.on('close', () => (watches.delete(response), clearTimeout(timer)));
  }
}
