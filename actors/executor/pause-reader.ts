// A pause must not wait for a watch that lags, so while anything is under way the executor also reads pauses itself.
import { NO_PAUSES, type Pauses } from '../../protocol/pause.ts';
import type { KubeClient } from '../kubernetes/client.ts';
import { loadPauses } from '../kubernetes/pauses.ts';
import type { Jobs } from './jobs.ts';
import type { View } from './view.ts';

const READ_EVERY_MS = 500;

type Options = { kube: KubeClient; namespace: string };

export class PauseReader {
  readonly #options: Options;
  #read = NO_PAUSES;
  #begun = 0;
  #answered = 0;

  constructor(options: Options) {
    this.#options = options;
  }

  /** A pause holds until both the snapshot and the last read are without it. */
  over(shown: Pauses): Pauses {
    return this.#read.active.length === 0 ? shown : { ...shown, active: [...shown.active, ...this.#read.active] };
  }

  poll(jobs: Jobs, { removals, state, now }: View): void {
    const isAhead = this.#read.active.length > 0;
    // Once the snapshot shows what was read, it can be left to show the end of it too.
    if (isAhead && JSON.stringify(this.#read) === JSON.stringify(state.pauses)) this.#read = NO_PAUSES;
    else if (isAhead || removals.length > 0)
      jobs.ask('pauses', `${Math.floor(now / READ_EVERY_MS)}`, () => this.read());
  }

  async read(): Promise<void> {
    const turn = ++this.#begun;
    const pauses = await loadPauses(this.#options.kube, this.#options.namespace);
    // Answers can overtake each other.
    if (turn > this.#answered) [this.#answered, this.#read] = [turn, pauses];
  }
}
