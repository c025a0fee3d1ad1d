// Opens a connection to NATS: addresses, credentials and TLS.
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { decodeBuffer } from 'encoding-sniffer';
import { connect, credsAuthenticator, type ConnectionOptions, type NatsConnection, type NatsError } from 'nats';
import { BadInput, Failure } from '../../../protocol/errors.ts';

export type NatsAccess = {
  /** `nats://[user:password@ | token@]host:port` or `tls://…`; several are separated by commas. */
  url: string;
  /** Paths. Each file is read again at every reconnection, so it may be rotated. */
  files?: { creds?: string; ca?: string; cert?: string; key?: string };
};

export async function dial(access: NatsAccess, name?: string): Promise<NatsConnection> {
  const options = optionsFor(access);
  return connect({
    ...options,
    name,
    timeout: 5000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 500,
    reconnectJitterTLS: 250,
    pingInterval: 3000,
  }).catch((error: NatsError) => {
    throw connectionFailure(access, error);
  });
}

export function connectionFailure({ url }: NatsAccess, { code, message }: NatsError): Failure {
  const at = `NATS at ${parseAddress(url).servers.join(', ')}`;
  if (/AUTH/.test(code)) {
    return new Failure(
      `${at} did not accept the credentials. Give them as nats://USER:PASSWORD@host:port, or with --nats-creds.`,
    );
  }
  if (/CERT|SIGNATURE|ISSUER|TLS|SSL|SERVER_OPT/.test(code)) {
    return new Failure(`TLS with ${at} failed (${message}). Check the server's name, --nats-ca and --nats-cert.`);
  }
  return new Failure(`Cannot reach ${at} (${message}). Check that it is running, and the address in --nats.`);
}

function optionsFor({ url, files: { creds, ca, cert, key } = {} }: NatsAccess): ConnectionOptions {
  const { secure, ...address } = parseAddress(url);
  if (!cert !== !key) throw new BadInput('A client certificate needs its key. Pass both --nats-cert and --nats-key.');
  const read = (file?: string) => (file ? readFileSync(file) : undefined);
  const authenticator = creds ? credsAuthenticator(() => credsIn(creds)) : undefined;
  try {
    createSecureContext({ ca: read(ca), cert: read(cert), key: read(key) });
    authenticator?.();
  } catch (error) {
    const files = [creds, ca, cert, key].filter(Boolean).join(', ');
    throw new BadInput(
      `Cannot load ${files} for NATS: ${(error as Error).message}. Give a .creds file, and certificates as PEM.`,
    );
  }
  const tls = secure || ca || cert ? { tls: { caFile: ca, certFile: cert, keyFile: key } } : {};
  return { ...address, ...tls, ...(authenticator && { authenticator }) };
}

/** The client's parser wants every line, the last included, to end in a bare line feed. */
function credsIn(file: string): Buffer {
  const text = decodeBuffer(readFileSync(file), { defaultEncoding: 'utf-8', maxBytes: 3 });
  return Buffer.from(`${text}\n`.replace(/\s*[\r\n]/g, '\n'));
}

/** The client ignores credentials in a URL, so they are taken out here. That also keeps them out of messages. */
function parseAddress(list: string) {
  try {
    const urls = list.split(',').map((url) => new URL(url.includes('://') ? url : `nats://${url.trim()}`));
    if (urls.some(({ protocol, host }) => !host || !['nats:', 'tls:'].includes(protocol))) throw new TypeError();
    // A bare `/`, `?`, `#` or `,` in a secret would turn the part before it into a host, to be looked up and logged.
    const isCut = ({ pathname, search, hash, username }: URL) =>
      pathname.length > 1 || search || hash || (username && !urls[0]!.username);
    if (urls.some(isCut)) throw new TypeError();
    const [user, pass] = [urls[0]!.username, urls[0]!.password].map(decodeURIComponent);
    return {
      servers: urls.map(({ host }) => host),
      secure: urls.some(({ protocol }) => protocol === 'tls:'),
      ...(pass ? { user, pass } : user ? { token: user } : {}),
    };
  } catch {
    throw new BadInput(
      'The NATS address is not a URL. Give --nats as nats://host:4222 or tls://host:4222. ' +
        'A password or token goes in the first address, percent-encoded, as in %2F for "/".',
    );
  }
}
