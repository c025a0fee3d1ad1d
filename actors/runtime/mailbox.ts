/** A bounded queue for one reader. When it is full the oldest item goes, since newer mail supersedes older. */
export class Mailbox<Item> implements AsyncIterable<Item> {
  readonly #items: Item[] = [];
  readonly #limit: number;
  #closed = false;
  #ended = false;
  #wake?: () => void;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Returns whether it fitted without pushing another out. */
  put(item: Item): boolean {
    const overflows = this.#items.push(item) > this.#limit;
    if (overflows) this.#items.shift();
    this.#wake?.();
    return !overflows;
  }

  close(): void {
    this.#closed = true;
    this.#wake?.();
  }

  /** Unlike `close`, it lets the reader take what is left. */
  end(): void {
    this.#ended = true;
    this.#wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Item> {
    while (!this.#closed) {
      if (this.#items.length > 0) yield this.#items.shift()!;
      else if (this.#ended) return;
      else await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }
}
