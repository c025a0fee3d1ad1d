// The bus. Only this module and those in `nats/` know the NATS client.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { Events, headers, type Msg, type NatsError } from 'nats';
import type { Failure } from '../../protocol/errors.ts';
import type { Health, Role } from '../../protocol/events.ts';
import type { Happening, Subject } from '../../protocol/subjects.ts';
import { Mailbox } from './mailbox.ts';
import { connectionFailure, dial, type NatsAccess } from './nats/dial.ts';
import { keepHistory, replay, type Replay } from './nats/history.ts';
import { advertise } from './nats/service.ts';
import { Assembler, split } from './parts.ts';

const PART = 'Ebb-Part';
const SIGNATURE = 'Ebb-Signature';
/** Headers count towards the server's payload limit. */
const HEADER_ROOM = 256;
const MAILBOX_LIMIT = 1024;
const FLUSH_MS = 2000;

/** Delivery is at most once: what matters is sent again, or noticed by its absence. */
export type Bus = {
  readonly connected: boolean;
  readonly dropped: Health['dropped'];
  /** Takes a body of any size. Never waits, and drops the message while the bus is down. */
  publish<Body>(subject: Subject<Body>, body: NoInfer<Body>): void;
  /** Listens from the moment of the call until `signal` aborts. Past `limit` unread messages, the oldest go. */
  subscribe<Body>(subject: Subject<Body>, options: { signal: AbortSignal; limit?: number }): AsyncIterable<Body>;
  /** Resolves once the server has all that was sent so far, or after two seconds. */
  flush(): Promise<void>;
  close(): Promise<void>;
};

/** What the runtime and the CLI can do besides. Actors need none of it. */
export type NatsBus = Bus & {
  /** Stored decisions and progress, oldest first. Throws `NoHistory` if the server keeps none. */
  replay(options: Replay): AsyncIterable<Happening>;
  keepHistory(bytes: number): Promise<void>;
  /** Answers service discovery from now on. */
  advertise(role: Role, instance: string): Promise<void>;
};

export type BusOptions = NatsAccess & {
  name?: string;
  /** A secret of one run. Its ingest signs snapshots with it, and its other roles let in no others. */
  seal?: string;
  /** Called when the server's permissions refuse something. */
  onRefused?(refusal: string): void;
  /** Called if the connection ends for good, as when the server withdraws its credentials. */
  onLost?(error: Failure): void;
};

export async function connectBus(options: BusOptions): Promise<NatsBus> {
  const nats = await dial(options, options.name);
  const dropped = { malformed: 0, untrusted: 0, overflow: 0, unsent: 0 };
  const mailboxes = new Set<Mailbox<unknown>>();
  let linked = true;

  void (async () => {
    for await (const { type, permissionContext: refused } of nats.status()) {
      if (refused) options.onRefused?.(`${refused.operation} to ${refused.subject}`);
      if (type === Events.Disconnect || type === Events.Reconnect) linked = type === Events.Reconnect;
    }
  })();
  void nats.closed().then((error) => {
    for (const mailbox of mailboxes) mailbox.close();
    if (error) options.onLost?.(connectionFailure(options, error as NatsError));
  });

  const signatureOf = (bytes: Uint8Array) => createHmac('sha256', options.seal!).update(bytes).digest();
  const isTrusted = (bytes: Uint8Array, message: Msg) => {
    const given = Buffer.from(message.headers?.get(SIGNATURE) ?? '', 'base64');
    return given.length === 32 && timingSafeEqual(given, signatureOf(bytes));
  };

  const bus: NatsBus = {
    dropped,
    replay: (wanted) => replay(nats, bus, wanted),
    keepHistory: (bytes) => keepHistory(nats, bytes),
    advertise: (role, instance) => advertise(nats, role, instance),
    get connected() {
      return linked && !nats.isClosed();
    },

    publish(subject, body) {
      if (!bus.connected || !nats.info) {
        dropped.unsent++;
        return;
      }
      const whole = subject.encode(body);
      const signature = subject.signed && options.seal && signatureOf(whole).toString('base64');
      for (const { bytes, label } of split(whole, nats.info.max_payload - HEADER_ROOM)) {
        const fields = label || signature ? headers() : undefined;
        if (label) fields?.set(PART, label);
        if (signature) fields?.set(SIGNATURE, signature);
        nats.publish(subject.name, bytes, { headers: fields });
      }
    },

    subscribe<Body>(
      subject: Subject<Body>,
      { signal, limit = MAILBOX_LIMIT }: { signal: AbortSignal; limit?: number },
    ) {
      const mailbox = new Mailbox<Body>(limit);
      if (signal.aborted || nats.isClosed()) {
        mailbox.close();
        return mailbox;
      }
      const assembler = new Assembler();
      const receive = (message: Msg) => {
        try {
          const bytes = assembler.add({ bytes: message.data, label: message.headers?.get(PART) });
          if (!bytes) return;
          if (subject.signed && options.seal && !isTrusted(bytes, message)) dropped.untrusted++;
          else if (!mailbox.put(subject.decode(bytes, message.subject))) dropped.overflow++;
        } catch {
          dropped.malformed++;
        }
      };
      // The client's own iterator buffers without bound.
      const subscription = nats.subscribe(subject.name, { callback: (error, message) => error ?? receive(message) });
      mailboxes.add(mailbox);
      signal.addEventListener('abort', () => {
        subscription.unsubscribe();
        mailboxes.delete(mailbox);
        mailbox.close();
      });
      return mailbox;
    },

    flush: () =>
      new Promise((resolve) => {
        const done = () => resolve(clearTimeout(timer));
        const timer = setTimeout(done, FLUSH_MS);
        nats.flush().then(done, done);
      }),

    async close() {
      if (bus.connected) await bus.flush();
      await nats.close();
    },
  };
  return bus;
}
