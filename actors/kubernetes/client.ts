import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { BadInput } from '../../protocol/errors.ts';
import { systemClock, type Clock } from '../runtime/clock.ts';
import { hasStatus, refusal, Status, Unreachable } from './errors.ts';
import { loadContext, type Context, type ContextChoice } from './kubeconfig.ts';
import { Transport, type Request } from './transport.ts';

export { ApiError, hasStatus, unlessMissing, Unreachable } from './errors.ts';

const REQUEST_MS = 15_000;
/** The API server's own limit for a request. */
const PAGE_MS = 60_000;
/** A busy server makes each page wait for seconds, so there are few. */
const PAGE_SIZE = 2000;
/** How long past its agreed end a watch may stay open before its connection counts as dead. */
const WATCH_GRACE_MS = 5000;

/** Such as `{ apiVersion: 'policy/v1', plural: 'poddisruptionbudgets' }`. With no namespace it spans them all. */
export type Collection = { apiVersion: string; plural: string; namespace?: string };
export type Target = Collection & { name: string; subresource?: string };

export type CallOptions = { signal?: AbortSignal; timeoutMs?: number };
export type Selection = { labelSelector?: string; fieldSelector?: string };
/** `notOlderThan` is a resource version. It lets the server answer from its cache, once that has caught up. */
export type ListOptions = Selection & CallOptions & { pageSize?: number; notOlderThan?: string };
export type Page = { items: unknown[]; resourceVersion: string };
export type WatchEvent = { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: unknown };
export type WatchOptions = Selection & {
  resourceVersion: string;
  /** The server ends the watch after this long. */
  timeoutSeconds: number;
  signal?: AbortSignal;
  onOpen(): void;
  onEvent(event: WatchEvent): void;
};

/**
 * A call throws `ApiError` if the server refuses and `Unreachable` if no answer comes. Reads are retried on 429 and as
 * `Retry-After` asks; writes are left to the caller. Answers are `unknown`: parse what you use.
 */
export type KubeClient = {
  get(target: Target, options?: CallOptions): Promise<unknown>;
  /** The pages of one consistent list. Throws a 410 if the list outlives its continue token. */
  list(collection: Collection, options?: ListOptions): AsyncIterable<Page>;
  /** Resolves when the server ends the watch. An error event is thrown like a status. */
  watch(collection: Collection, options: WatchOptions): Promise<void>;
  /** To evict, create an Eviction at a pod's `eviction` subresource. */
  create(where: Collection | Target, body: unknown, options?: CallOptions): Promise<unknown>;
  replace(target: Target, body: unknown, options?: CallOptions): Promise<unknown>;
  /** An array is a JSON Patch; an object is a merge patch, conditional if it has `metadata.resourceVersion`. */
  patch(target: Target, patch: object, options?: CallOptions): Promise<unknown>;
  delete(
    target: Target,
    options?: CallOptions & { preconditions?: { uid?: string; resourceVersion?: string } },
  ): Promise<unknown>;
};

/** `cluster` is the context's name, which is the cluster's name everywhere in ebb. */
export type Connection = KubeClient & {
  cluster: string;
  server: string;
  /** Uses these credentials from now on. The server must be the same. */
  renew(context: Context): void;
  close(): void;
};

const ListBody = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().optional() }),
  items: z.array(z.unknown()).nullable(),
});
const Discovery = z.object({ resources: z.array(z.object({ name: z.string() })) });
const EventLine = z.object({
  type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR']),
  object: z.unknown(),
});

/** Reads the kubeconfig. Nothing is sent until the first call. */
export const connect = (choice: ContextChoice, clock: Clock = systemClock): Connection =>
  clientFor(loadContext(choice), clock);

export function clientFor(context: Context, clock: Clock): Connection {
  const transport = new Transport(context, clock);
  const { server } = transport;

  function parse<T>(schema: z.ZodType<T>, body: string): T {
    try {
      return schema.parse(JSON.parse(body));
    } catch {
      throw new Unreachable(
        `${server} does not answer as a Kubernetes API server. Check the server in the kubeconfig.`,
      );
    }
  }

  const call = async (verb: Verb, where: Collection | Target, options: CallOptions = {}, more: Partial<Request> = {}) =>
    transport.send(
      { ...requestFor(verb, where), timeoutMs: options.timeoutMs ?? REQUEST_MS, signal: options.signal, ...more },
      async (body) => parse(z.unknown(), await text(body)),
    );

  const isServed = ({ apiVersion, plural }: Collection, signal?: AbortSignal) =>
    transport
      .send(
        { method: 'GET', path: rootOf(apiVersion), action: 'discover its API', timeoutMs: REQUEST_MS, signal },
        text,
      )
      .then((body) => parse(Discovery, body).resources.some(({ name }) => name === plural))
      .catch((error: unknown) => !hasStatus(error, 404));

  // RBAC answers before the router does, so a resource that is not even installed can be forbidden.
  const forbiddenOrAbsent =
    (collection: Collection, signal?: AbortSignal) =>
    async (error: unknown): Promise<never> => {
      if (!hasStatus(error, 403) || (await isServed(collection, signal))) throw error;
      throw refusal(server, `read ${collection.plural}`, 404, {});
    };

  return {
    cluster: context.name,
    server,
    renew: (renewed) => transport.renew(renewed),
    close: () => transport.close(),
    get: (target, options) => call('get', target, options).catch(forbiddenOrAbsent(target, options?.signal)),
    create: (where, body, options) => call('create', where, options, { body }),
    replace: (target, body, options) => call('update', target, options, { body }),
    patch: (target, body, options) =>
      call('patch', target, options, {
        body,
        contentType: `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json`,
      }),
    delete: (target, options) =>
      call('delete', target, options, {
        body: { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: options?.preconditions },
      }),

    async *list(collection, options = {}) {
      const { labelSelector, fieldSelector, signal, notOlderThan, timeoutMs = PAGE_MS, pageSize = PAGE_SIZE } = options;
      let token: string | undefined;
      do {
        const paging = notOlderThan
          ? { resourceVersion: notOlderThan, resourceVersionMatch: 'NotOlderThan' }
          : { limit: pageSize, continue: token };
        const query = { labelSelector, fieldSelector, ...paging };
        const request = { ...requestFor('list', collection, query), timeoutMs, signal };
        const { items, metadata } = parse(
          ListBody,
          await transport.send(request, text).catch(forbiddenOrAbsent(collection, signal)),
        );
        token = metadata.continue;
        yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
      } while (token);
    },

    async watch(collection, options) {
      const { labelSelector, fieldSelector, resourceVersion, timeoutSeconds, signal } = options;
      const query = { labelSelector, fieldSelector, resourceVersion, timeoutSeconds };
      const request = requestFor('watch', collection, { ...query, watch: 'true', allowWatchBookmarks: 'true' });
      const timeoutMs = timeoutSeconds * 1000 + WATCH_GRACE_MS;
      await transport.send({ ...request, timeoutMs, signal }, async (input: Readable) => {
        try {
          options.onOpen();
          for await (const line of linesOf(input)) {
            const { type, object } = parse(EventLine, line);
            if (type === 'ERROR') {
              const status = Status.parse(object);
              throw refusal(server, request.action, status.code ?? 500, status);
            }
            options.onEvent({ type, object });
          }
        } finally {
          input.destroy();
        }
      });
    },
  };
}

/** readline's iterator takes 32 KB of queues for each watch, and a fleet has thousands. */
async function* linesOf(input: Readable): AsyncIterable<string> {
  let rest = '';
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0]!;
    rest = lines.pop()!;
    yield* lines;
  }
  if (rest) yield rest;
}

/** By the names that RBAC gives the verbs. */
const METHODS = {
  get: 'GET',
  list: 'GET',
  watch: 'GET',
  create: 'POST',
  update: 'PUT',
  patch: 'PATCH',
  delete: 'DELETE',
} as const;
type Verb = keyof typeof METHODS;

const rootOf = (apiVersion: string) => `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

function requestFor(
  verb: Verb,
  { apiVersion, plural, namespace, name, subresource }: Collection & Partial<Target>,
  query: Record<string, string | number | undefined> = {},
) {
  const segments = [...(namespace === undefined ? [] : ['namespaces', namespace]), plural, name, subresource]
    .filter((segment) => segment !== undefined)
    .map((segment) => {
      // No escaping stops these from naming the whole collection, or another.
      if (/^\.{0,2}$|\//.test(segment)) throw new BadInput(`"${segment}" cannot be the name of a Kubernetes object.`);
      return encodeURIComponent(segment);
    });
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) if (value) search.set(key, String(value));
  return {
    method: METHODS[verb],
    path: `${rootOf(apiVersion)}/${segments.join('/')}${search.size > 0 ? `?${search.toString()}` : ''}`,
    action: [verb, subresource ? `${plural}/${subresource}` : plural, name].filter(Boolean).join(' '),
  };
}
