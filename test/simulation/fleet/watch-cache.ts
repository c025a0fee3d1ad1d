// Watches, served from a cache of each kind that may be any time behind the store.
import { ApiError, Unreachable } from '../../../actors/kubernetes/errors.ts';

export class WatchCache {
  /** By plural, or under `all`. */
  lagMs = {};
  readonly #kinds = new Map();
  readonly #clock;
  readonly #store;
  #oldestVersion = 0;

  constructor(clock, store) {
    [this.#clock, this.#store] = [clock, store];
    store.listen((change) => change.plural !== 'leases' && this.#add(change));
  }

  watch(process, plural, { resourceVersion, timeoutSeconds, signal, onOpen, onEvent }) {
    if (Number(resourceVersion) < this.#oldestVersion) throw new ApiError(410, 'too old resource version');
    const { shown, watches } = this.#kind(plural);
    return new Promise((resolve, reject) => {
      const watch = {
        send: ({ version, event }) => version > Number(resourceVersion) && process.deliver(() => onEvent(event)),
        end(error) {
          signal.removeEventListener('abort', cancel);
          if (watches.delete(watch)) process.deliver(() => (error ? reject(error) : resolve()));
        },
      };
      const cancel = () => watch.end(new Unreachable('cancelled'));
      watches.add(watch);
      signal.addEventListener('abort', cancel);
      this.#clock.after(1000 * timeoutSeconds, () => watch.end());
      if (signal.aborted) return cancel();
      onOpen();
      shown.forEach(watch.send);
    });
  }

  /** Ends every watch. After a compaction a watcher has to list again. */
  break({ compact }) {
    if (compact) this.#oldestVersion = this.#store.version;
    for (const { watches } of this.#kinds.values()) for (const watch of watches) watch.end(new Unreachable('reset'));
  }

  #kind(plural) {
    if (!this.#kinds.has(plural)) this.#kinds.set(plural, { shown: [], watches: new Set(), lastAt: 0 });
    return this.#kinds.get(plural);
  }

  #add({ plural, before, after }) {
    const [kind, now, { version }] = [this.#kind(plural), this.#clock.now(), this.#store];
    const event = after
      ? { type: before ? 'MODIFIED' : 'ADDED', object: after }
      : { type: 'DELETED', object: { ...before, metadata: { ...before.metadata, resourceVersion: `${version}` } } };
    kind.lastAt = Math.max(kind.lastAt, now + (this.lagMs[plural] ?? this.lagMs.all ?? 2));
    this.#clock.after(kind.lastAt - now, () => {
      kind.shown.push({ version, event });
      for (const watch of kind.watches) watch.send({ version, event });
    });
  }
}
