// HTTP to one API server: credentials, kept connections, deadlines, and the retries that are always safe.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { Failure } from '../../protocol/errors.ts';
import type { Clock } from '../runtime/clock.ts';
import { Credentials } from './credentials.ts';
import { hasStatus, refusal, Status, unreachable } from './errors.ts';
import type { Context } from './kubeconfig.ts';

const CONNECT_MS = 10_000;
const READ_ATTEMPTS = 6;

export type Request = {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  /** For messages: "list pods". */
  action: string;
  body?: unknown;
  contentType?: string;
  /** For the whole exchange, retries and body included. */
  timeoutMs: number;
  signal?: AbortSignal;
};

export class Transport {
  readonly server: string;
  readonly #base: string;
  readonly #clock: Clock;
  readonly #credentials: Credentials;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(context: Context, clock: Clock) {
    const url = new URL(context.cluster.server);
    this.server = url.origin;
    // A gateway such as Rancher serves a cluster under a path.
    this.#base = url.origin + url.pathname.replace(/\/$/, '');
    this.#clock = clock;
    this.#credentials = new Credentials(context, clock);
    this.#protocol = url.protocol === 'http:' ? http : https;
    this.#agent = new this.#protocol.Agent({ keepAlive: true, keepAliveMsecs: 5000, maxSockets: 64, timeout: 30_000 });
  }

  /** Hands a successful response's body to `read`. The connection is held until that settles. */
  async send<T>(request: Request, read: (body: Readable) => Promise<T>): Promise<T> {
    const deadline = new AbortController();
    const cancel = () => deadline.abort(request.signal?.reason);
    const late = () => deadline.abort(new Error(`no answer within ${request.timeoutMs / 1000} s`));
    const timer = setTimeout(late, request.timeoutMs);
    request.signal?.addEventListener('abort', cancel);
    try {
      request.signal?.throwIfAborted();
      return await read(await this.#persist(request, deadline.signal));
    } catch (error) {
      if (error instanceof Failure) throw error;
      throw unreachable(this.server, deadline.signal.reason ?? error);
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', cancel);
    }
  }

  renew(context: Context): void {
    this.#credentials.renew(context);
  }

  close(): void {
    this.#agent.destroy();
  }

  /** A write is repeated only after a 401, which shows that it did not happen. */
  async #persist(request: Request, signal: AbortSignal): Promise<Readable> {
    for (let attempt = 1; ; attempt++) {
      const credentials = this.#credentials.current();
      try {
        return await this.#attempt(request, await unlessAborted(credentials, signal), signal);
      } catch (error) {
        if (hasStatus(error, 401)) this.#credentials.reject(credentials);
        if (hasStatus(error, 401) && attempt === 1) continue;
        if (request.method !== 'GET' || attempt === READ_ATTEMPTS) throw error;
        // The server may close a kept connection just as it is reused.
        if ((error as NodeJS.ErrnoException).code === 'ECONNRESET') continue;
        if (!hasStatus(error, 429, 503, 504) || (error.status !== 429 && !error.retryAfterMs)) throw error;
        await this.#clock.sleep(error.retryAfterMs ?? 1000, signal);
        if (signal.aborted) throw error;
      }
    }
  }

  async #attempt(request: Request, credentials: https.RequestOptions, signal: AbortSignal): Promise<Readable> {
    const payload = request.body === undefined ? '' : JSON.stringify(request.body);
    const headers = {
      ...(credentials.headers as http.OutgoingHttpHeaders),
      Accept: 'application/json',
      'Accept-Encoding': 'gzip',
      'User-Agent': 'kube-ebb',
      ...(payload && {
        'Content-Type': request.contentType ?? 'application/json',
        'Content-Length': Buffer.byteLength(payload),
      }),
    };
    const options = { agent: this.#agent, ...credentials, method: request.method, headers, signal };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const outgoing = this.#protocol.request(this.#base + request.path, options, resolve).on('error', reject);
      outgoing.setTimeout(0).once('socket', (socket) => {
        const giveUp = () => socket.connecting && outgoing.destroy(new Error('the connection timed out'));
        if (socket.connecting) setTimeout(giveUp, CONNECT_MS).unref();
      });
      outgoing.end(payload);
    });
    const zipped = response.headers['content-encoding'] === 'gzip';
    const body = zipped ? pipeline(response, createGunzip(), () => {}) : response;
    if (response.statusCode! < 300) return body;

    const status: Partial<Status> = Status.safeParse(await json(body).catch(() => null)).data ?? {};
    const retryAfterSeconds = Number(response.headers['retry-after']);
    if (retryAfterSeconds >= 0) status.details = { ...status.details, retryAfterSeconds };
    throw refusal(this.server, request.action, response.statusCode!, status);
  }
}

/** A login plugin cannot be cancelled, but need not be waited for. */
async function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  await Promise.race([work, once(signal, 'abort')]);
  signal.throwIfAborted();
  return work;
}
