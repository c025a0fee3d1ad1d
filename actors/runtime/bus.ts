// The only module that knows the NATS client.
import { generateKeyPairSync, createPrivateKey, createPublicKey, sign, verify } from 'node:crypto';
import { connect, Events, headers, type ConnectionOptions, type Msg, type NatsError } from 'nats';
import { BadInput, Failure } from '../../protocol/errors.ts';
import type { Health } from '../../protocol/events.ts';
import type { Subject } from '../../protocol/subjects.ts';
import { Mailbox } from './mailbox.ts';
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

export type BusOptions = {
  /** `nats://[user:password@ | token@]host:port` or `tls://…`; several are separated by commas. */
  url: string;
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

export async function connectBus(options: BusOptions): Promise<Bus> {
  const address = parseAddress(options.url);
  const nats = await connect({
    ...address,
    name: options.name,
    timeout: 5000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 500,
    pingInterval: 5000,
  }).catch((error: NatsError) => {
    throw connectionFailure(address.servers, error);
  });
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
    if (error) options.onLost?.(connectionFailure(address.servers, error as NatsError));
  });

  const isTrusted = (bytes: Uint8Array, message: Msg) =>
    !trust || verify(null, bytes, trust, Buffer.from(message.headers?.get(SIGNATURE) ?? '', 'base64'));

  const bus: Bus = {
    dropped,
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

/** The client ignores credentials in a URL, so they are taken out here. That also keeps them out of messages. */
function parseAddress(list: string): ConnectionOptions & { servers: string[] } {
  try {
    const urls = list.split(',').map((url) => new URL(url.includes('://') ? url : `nats://${url}`));
    if (urls.some(({ protocol, host }) => !host || !['nats:', 'tls:'].includes(protocol))) throw new TypeError();
    const [user, pass] = [urls[0]!.username, urls[0]!.password].map(decodeURIComponent);
    return {
      servers: urls.map(({ host }) => host),
      ...(pass ? { user, pass } : user ? { token: user } : {}),
      ...(urls.some(({ protocol }) => protocol === 'tls:') && { tls: {} }),
    };
  } catch {
    throw new BadInput('The NATS address is not a URL. Give --nats as nats://host:4222 or tls://host:4222.');
  }
}

const connectionFailure = (servers: string[], { code, message }: NatsError) =>
  new Failure(
    /AUTH/.test(code)
      ? `NATS at ${servers.join(', ')} did not accept the credentials. Give them as nats://USER:PASSWORD@host:port.`
      : `Cannot reach NATS at ${servers.join(', ')} (${message}). Check that it is running, and the address in --nats.`,
  );
