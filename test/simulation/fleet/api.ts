// A KubeClient for each process, over a network that can fail at either end of a call.
import { ApiError, Unreachable } from '../../../actors/kubernetes/errors.ts';
import { evict } from '../cluster/disruption.ts';
import { WatchCache } from './watch-cache.ts';

const TIMEOUT_MS = 15_000;
const MOST_DELAY_MS = 5000;

function isSelected({ metadata, spec }, namespace, fieldSelector) {
  const [field, value] = fieldSelector?.split('=') ?? [];
  const fields = { 'metadata.name': metadata.name, 'spec.nodeName': spec?.nodeName ?? '' };
  return (!namespace || (metadata.namespace ?? namespace) === namespace) && fields[field] === value;
}

export class Api {
  /** The chance of each fault for each call. An `unanswered` call takes effect all the same. */
  readonly faults = { throttled: 0, lost: 0, unanswered: 0, slow: 0 };
  /** How much longer calls on each plural take to arrive. */
  readonly slowMs = {};
  /** Processes whose calls all get lost. */
  readonly cutOff = new Set();
  /** Each is shown every call as it is sent. */
  readonly spies = new Set();
  readonly cache;
  readonly #cluster;

  constructor(cluster) {
    this.#cluster = cluster;
    this.cache = new WatchCache(cluster.clock, cluster.store);
  }

  clientOf(process) {
    const { store, serves } = this.#cluster;
    const call = (verb, target, body, options, work) => this.#call({ process, verb, target, body }, options, work);
    const found = ({ plural, name }, preconditions) => store.get(plural, name, preconditions);
    const onWire = (body) => JSON.parse(JSON.stringify(body));
    return {
      get: (target, options) => call('get', target, undefined, options, () => found(target)),
      async *list(collection, options = {}) {
        yield await call('list', collection, undefined, options, () => {
          const { apiVersion, plural, namespace } = collection;
          if (!serves(apiVersion)) throw new ApiError(404, `${apiVersion} is not served`);
          const items = store.all(plural).filter((item) => isSelected(item, namespace, options.fieldSelector));
          return { items, resourceVersion: `${store.version}` };
        });
      },
      watch: async (collection, options) => {
        await call('watch', collection, undefined, options, () => {});
        await this.cache.watch(process, collection.plural, options);
      },
      create: (where, body, options) =>
        where.subresource === 'eviction'
          ? call('evict', where, body, options, () => evict(store, found(where, body.deleteOptions?.preconditions)))
          : call('create', where, body, options, () => store.create(onWire(body))),
      replace: (target, body, options) =>
        call('replace', target, body, options, () => store.replace(target.plural, onWire(body))),
      patch: (target, body, options) =>
        call('patch', target, body, options, () => store.patch(target.plural, target.name, onWire(body))),
      delete: (target, options) =>
        call('delete', target, undefined, options, () => store.delete(found(target, options?.preconditions))),
    };
  }

  #call(request, { signal, timeoutMs = TIMEOUT_MS } = {}, work) {
    const { clock, dice } = this.#cluster;
    const { process } = request;
    if (process.dead) return new Promise(() => {});
    if (signal?.aborted) return Promise.reject(new Unreachable('cancelled'));
    const caller = { ...request, sentAt: clock.now(), abandoned: false };
    for (const spy of this.spies) spy(caller);

    const delay = () => dice.between(2, dice.chance(this.faults.slow) ? MOST_DELAY_MS : 12);
    const [thereMs, backMs] = [delay() + (this.slowMs[request.target.plural] ?? 0), delay()];
    const lost = this.cutOff.has(process) || dice.chance(this.faults.lost);
    const answered = !lost && !dice.chance(this.faults.unanswered) && thereMs + backMs < timeoutMs;
    return new Promise((resolve, reject) => {
      const settle = (how, value) => {
        signal?.removeEventListener('abort', giveUp);
        how(value);
      };
      // Giving up on a call does not call it back.
      const giveUp = () => {
        caller.abandoned = true;
        settle(reject, new Unreachable('no answer'));
      };
      signal?.addEventListener('abort', giveUp);
      if (!answered) process.after(Math.min(timeoutMs, dice.pick(1, thereMs + backMs, timeoutMs)), giveUp);
      if (lost) return;
      clock.after(thereMs, () => {
        const { value, error } = this.#serve(caller, work);
        if (answered) process.after(backMs, () => (error ? settle(reject, error) : settle(resolve, value)));
      });
    });
  }

  #serve(caller, work) {
    const { store, dice } = this.#cluster;
    if (dice.chance(this.faults.throttled)) return { error: new ApiError(429, 'Too many requests') };
    store.caller = caller;
    try {
      return { value: work() };
    } catch (error) {
      if (error instanceof ApiError) return { error };
      throw error;
    } finally {
      store.caller = undefined;
    }
  }
}
