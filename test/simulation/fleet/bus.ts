// NATS in memory. Bodies go through their subject's real codec.
import { Mailbox } from '../../../actors/runtime/mailbox.ts';

export class Nats {
  /** The chance of each fault for each message. */
  readonly faults = { lost: 0, late: 0, repeated: 0 };
  /** Processes that know that they have no connection. */
  readonly cutOff = new Set();
  readonly #subscriptions = new Set();
  readonly #dice;
  readonly #overhear;

  constructor(dice, overhear) {
    [this.#dice, this.#overhear] = [dice, overhear];
  }

  busOf(process) {
    const { cutOff } = this;
    return {
      get connected() {
        return !cutOff.has(process);
      },
      dropped: { malformed: 0, untrusted: 0, overflow: 0, unsent: 0 },
      publish: (subject, body) => cutOff.has(process) || process.dead || this.#publish(subject, body),
      subscribe: ({ name }, { signal, limit = 1024 }) => {
        const subscription = { name, process, mailbox: new Mailbox(limit) };
        this.#subscriptions.add(subscription);
        signal.addEventListener('abort', () => subscription.mailbox.close());
        return subscription.mailbox;
      },
      flush: async () => {},
      close: async () => {},
    };
  }

  #publish(subject, body) {
    this.#overhear(subject.name, body);
    const [dice, { lost, late, repeated }] = [this.#dice, this.faults];
    const heardAs = [subject.name, subject.name.split('.').with(2, '*').join('.')];
    let bytes;
    for (const subscription of this.#subscriptions) {
      const { name, process, mailbox } = subscription;
      if (process.dead) this.#subscriptions.delete(subscription);
      if (!heardAs.includes(name) || this.cutOff.has(process) || dice.chance(lost)) continue;
      bytes ??= subject.encode(body);
      const receive = () => {
        process.heardAt = Math.max(process.heardAt, body.sentAt ?? -Infinity);
        mailbox.put(subject.decode(bytes, subject.name));
      };
      process.after(dice.chance(late) ? dice.between(10, 8000) : 1, receive);
      if (dice.chance(repeated)) process.after(dice.between(1, 20_000), receive);
    }
  }
}
