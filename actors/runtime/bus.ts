// The bus. Only this module and those in `nats/` know the NATS client.
import { generateKeyPairSync, createPrivateKey, createPublicKey, sign, verify } from 'node:crypto';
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
  /** An ingest's private key. */
  signWith?: string;
  /** The public key of the only ingest whose snapshots are let in. */
  trust?: string;
  /** Called if the connection ends for good, as when the server withdraws its credentials. */
  onLost?(error: Failure): void;
};

export function ingestKeys(): { signWith: string; trust: string } {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519', {
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
    publicKeyEncoding: { type: 'spki', format: 'pem' },
  });
  return { signWith: privateKey, trust: publicKey };
}

export async function connectBus(options: BusOptions): Promise<NatsBus> {
  const nats = await dial(options, options.name);
  const signWith = options.signWith && createPrivateKey(options.signWith);
  const trust = options.trust && createPublicKey(options.trust);
  const dropped = { malformed: 0, untrusted: 0, overflow: 0, unsent: 0 };
  const mailboxes = new Set<Mailbox<unknown>>();
  let linked = true;

  void (async () => {
    for await (const { type } of nats.status()) {
      if (type === Events.Disconnect || type === Events.Reconnect) linked = type === Events.Reconnect;
    }
  })();
  void nats.closed().then((error) => {
    for (const mailbox of mailboxes) mailbox.close();
    if (error) options.onLost?.(connectionFailure(options, error as NatsError));
  });

  const isTrusted = (bytes: Uint8Array, message: Msg) =>
    !trust || verify(null, bytes, trust, Buffer.from(message.headers?.get(SIGNATURE) ?? '', 'base64'));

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
      const signature = subject.signed && signWith && sign(null, whole, signWith).toString('base64');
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
          if (subject.signed && !isTrusted(bytes, message)) dropped.untrusted++;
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
