/** Remembers results by key, and forgets them all once it holds `limit`, so that it cannot grow for ever. */
export class Memo<Key, Value> {
  readonly #results = new Map<Key, Value>();
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get(key: Key, compute: (key: Key) => Value): Value {
    let result = this.#results.get(key);
    if (result === undefined) {
      if (this.#results.size >= this.#limit) this.#results.clear();
      result = compute(key);
      this.#results.set(key, result);
    }
    return result;
  }
}
