// A cluster named `earlier`, of which there is nothing but what it reports of a staged drift.
import { subjects } from '../../../protocol/subjects.ts';
import { Process } from './process.ts';

/** A report is relayed every 3 s, and counts for 10 s at each of two hops. */
const [EVERY_MS, HEARD_WITHIN_MS] = [3000, 26_000];

export class EarlierStage {
  readonly #clock;
  readonly #bus;
  #state;
  #settledAt = -Infinity;
  #speaks = false;

  constructor(clock, nats) {
    [this.#clock, this.#bus] = [clock, nats.busOf(new Process('ingest', 'earlier', clock))];
  }

  /** With no state it falls silent. */
  say(state) {
    this.#state = state;
    if (!this.#speaks) this.#speak();
    this.#speaks = true;
  }

  isUnsettled = () => this.#speaks && this.#clock.now() - this.#settledAt > HEARD_WITHIN_MS;

  #speak = () => {
    if (this.#state === 'settled') this.#settledAt = this.#clock.now();
    if (this.#state)
      this.#bus.publish(subjects.stage('earlier'), { cluster: 'earlier', state: this.#state, message: 'so it says' });
    this.#clock.after(EVERY_MS, this.#speak);
  };
}
