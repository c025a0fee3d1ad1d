// Shares worker threads among clusters. A task cannot be interrupted, so each cluster's work gets a thread to itself
// for as long as it lasts, and the operating system shares out the cores.
import { createPool, defaultThreads, type Pool } from './pool.ts';

export type Wish = {
  /** It can wait for any work that cannot. */
  background?: boolean;
  /** It would gain from several threads. */
  wide?: boolean;
};

/** One kind of work of one cluster. Its loans follow each other, on the same thread where possible. */
export type Seat = {
  /** How many other seats do the same kind of work. */
  readonly rivals: number;
  borrow<T>(work: (pool: Pool) => Promise<T>, wish?: Wish): Promise<T>;
};

type Holder = { long: boolean; busy: boolean; home?: Pool };
type Request = Wish & { holder: Holder; grant(threads: Pool[]): void };

export class Threads {
  readonly #workers: number;
  readonly #create: () => Pool;
  readonly #holders = new Set<Holder>();
  readonly #free: Pool[] = [];
  readonly #waiting: Request[] = [];
  readonly #lent = { long: 0, all: 0 };

  /** Besides `workers` threads, it may start one for urgent long work and one for brief work. */
  constructor(workers = defaultThreads(), create = () => createPool(1)) {
    [this.#workers, this.#create] = [workers, create];
  }

  seat(kind: 'long' | 'brief', signal: AbortSignal): Seat {
    const holders = this.#holders;
    const holder: Holder = { long: kind === 'long', busy: false };
    if (!signal.aborted) holders.add(holder);
    signal.addEventListener('abort', () => holders.delete(holder));
    const rivals = () => this.#rivalsOf(holder);
    return {
      get rivals() {
        return rivals();
      },
      borrow: async (work, wish) => {
        const threads = await new Promise<Pool[]>((grant) => {
          this.#waiting.push({ ...wish, holder, grant });
          this.#dispatch();
        });
        try {
          return await work(joined(threads));
        } finally {
          this.#count(holder, -threads.length);
          this.#free.push(...threads.toReversed());
          this.#dispatch();
        }
      },
    };
  }

  #rivalsOf(holder: Holder): number {
    return [...this.#holders].filter((other) => other !== holder && other.long === holder.long).length;
  }

  #dispatch(): void {
    for (const background of [false, true]) {
      for (const request of this.#waiting.filter((one) => Boolean(one.background) === background)) {
        if (this.#mayStart(request)) this.#start(request);
      }
    }
  }

  #mayStart({ holder, background }: Request): boolean {
    const mostLong = this.#workers + (background ? 0 : 1);
    return !holder.busy && this.#lent.all < this.#workers + 2 && (!holder.long || this.#lent.long < mostLong);
  }

  #start(request: Request): void {
    const { holder, wide } = request;
    this.#waiting.splice(this.#waiting.indexOf(request), 1);
    const width =
      wide && this.#rivalsOf(holder) === 0 ? Math.min(this.#workers, this.#workers + 2 - this.#lent.all) : 1;
    // With no home among them, `indexOf` gives -1: the thread that was used last, which is the warmest.
    const take = () => this.#free.splice(this.#free.indexOf(holder.home!), 1)[0] ?? this.#create();
    const threads = Array.from({ length: width }, take);
    holder.home = threads[0];
    this.#count(holder, width);
    request.grant(threads);
  }

  #count(holder: Holder, threads: number): void {
    holder.busy = threads > 0;
    this.#lent.all += threads;
    if (holder.long) this.#lent.long += threads;
  }
}

const joined = (threads: Pool[]): Pool => ({
  threads: threads.length,
  run: (task, snapshot, situation, input, lane = 0) =>
    threads[lane % threads.length]!.run(task, snapshot, situation, input),
  close: async () => {},
});

/** For work that needs no thread between its tasks. */
export const poolOf = (seat: Seat): Pool => ({
  threads: 1,
  run: (task, snapshot, situation, input) => seat.borrow((pool) => pool.run(task, snapshot, situation, input)),
  close: async () => {},
});
