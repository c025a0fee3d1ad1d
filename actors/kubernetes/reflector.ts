// Follows one collection: a list, then watches from where it ended, and a new list whenever that place is lost.
import { z } from 'zod';
import { Failure } from '../../protocol/errors.ts';
import { backoffMs } from '../runtime/backoff.ts';
import type { Clock } from '../runtime/clock.ts';
import type { KubeClient, WatchEvent } from './client.ts';
import { ApiError, hasStatus, Unreachable } from './errors.ts';
import { listAll, type Source } from './list.ts';

/** A quiet watch and a dead connection look alike, so watches are short: one that does not end on time is dead. */
const WATCH_SECONDS = 15;
const OPEN_WITHIN_MS = 3000;
/** A resumed watch first replays what was missed, or says that it cannot. */
const CATCH_UP_MS = 500;
const LOOK_FOR_DEFINITION_MS = 10_000;

const Versioned = z.object({ metadata: z.object({ resourceVersion: z.string() }) });

export type Sink<Item> = {
  digest(object: unknown): Item;
  /** A whole list, to take the place of all that was known. */
  replace(items: Item[]): void;
  update(item: Item): void;
  remove(item: Item): void;
};

type State =
  | { phase: 'listing' | 'watching' | 'absent' }
  | { phase: 'opening'; since: number }
  | { phase: 'failed'; message: string }
  | { phase: 'resumed'; message: string; since: number };

export class Reflector<Item> {
  readonly #kube: KubeClient;
  readonly #clock: Clock;
  readonly #source: Source;
  readonly #sink: Sink<Item>;
  #state: State = { phase: 'listing' };
  #resourceVersion?: string;

  constructor(kube: KubeClient, clock: Clock, source: Source, sink: Sink<Item>) {
    [this.#kube, this.#clock, this.#source, this.#sink] = [kube, clock, source, sink];
  }

  /** Why the sink may be behind the cluster; `undefined` if it is current. */
  get doubt(): string | undefined {
    const state = this.#state;
    switch (state.phase) {
      case 'listing':
        return `listing ${this.#source.plural}`;
      case 'opening':
        return this.#clock.now() - state.since > OPEN_WITHIN_MS ? `waiting to watch ${this.#source.plural}` : undefined;
      case 'failed':
        return state.message;
      case 'resumed':
        return this.#clock.now() - state.since < CATCH_UP_MS ? state.message : undefined;
      case 'watching':
      case 'absent':
        return undefined;
    }
  }

  get failed(): boolean {
    return this.#state.phase === 'failed';
  }

  async run(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      const startedAt = this.#clock.now();
      try {
        if (this.#resourceVersion === undefined) await this.#list(signal);
        if (this.#resourceVersion === undefined) await this.#clock.sleep(LOOK_FOR_DEFINITION_MS, signal);
        else await this.#watch(this.#resourceVersion, signal);
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof Failure)) throw error;
        const hadSettled = !this.failed && this.#clock.now() - startedAt > OPEN_WITHIN_MS;
        failures = hadSettled ? 1 : failures + 1;
        this.#state = { phase: 'failed', message: error.message };
        // After an outage the server may be on a restored etcd, where a watch from our version would wait in silence.
        const outage = error instanceof Unreachable && failures > 1;
        if (outage || hasStatus(error, 404, 410, 504)) this.#resourceVersion = undefined;
        const asked = error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0;
        await this.#clock.sleep(
          Math.max(Math.min(asked, 60_000), backoffMs(this.#clock, failures, 100, 10_000)),
          signal,
        );
      }
    }
  }

  async #list(signal: AbortSignal): Promise<void> {
    const digest = (object: unknown) => this.#sink.digest(object);
    const { items, resourceVersion } = await listAll(this.#kube, this.#source, digest, signal);
    this.#resourceVersion = resourceVersion;
    this.#state = resourceVersion === undefined ? { phase: 'absent' } : { phase: 'opening', since: this.#clock.now() };
    this.#sink.replace(items);
  }

  async #watch(resourceVersion: string, signal: AbortSignal): Promise<void> {
    const { labelSelector, fieldSelector, plural } = this.#source;
    const startedAt = this.#clock.now();
    await this.#kube.watch(this.#source, {
      labelSelector,
      fieldSelector,
      resourceVersion,
      signal,
      timeoutSeconds: WATCH_SECONDS + Math.floor(this.#clock.jitter() * 10),
      onOpen: () => {
        const [state, since] = [this.#state, this.#clock.now()];
        this.#state = state.phase === 'failed' ? { ...state, phase: 'resumed', since } : { phase: 'watching' };
      },
      onEvent: (event) => this.#receive(event),
    });
    // Without a pause, a proxy that ends every watch at once would have us spin.
    if (this.#clock.now() - startedAt < CATCH_UP_MS) throw new Unreachable(`The watch of ${plural} ended at once.`);
    this.#state = { phase: 'opening', since: this.#clock.now() };
  }

  #receive({ type, object }: WatchEvent): void {
    const versioned = Versioned.safeParse(object);
    if (!versioned.success)
      throw new ApiError(410, `A watch of ${this.#source.plural} sent an object with no version.`);
    if (type === 'DELETED') this.#sink.remove(this.#sink.digest(object));
    else if (type !== 'BOOKMARK') this.#sink.update(this.#sink.digest(object));
    this.#resourceVersion = versioned.data.metadata.resourceVersion;
  }
}
