// Ways to log in that need a server set up for them.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import { createConnection } from 'node:net';
import { nkeys } from 'nats';
import { test } from 'uvu';
import { connect } from '../../actors/kubernetes/client.ts';
import { connectBus } from '../../actors/runtime/bus.ts';
import { freePorts } from '../../deploy/lab/ports.ts';
import { Scope } from '../../deploy/lab/scope.ts';
import { program } from '../support/programs.ts';
import { certificate } from './support/certificate.ts';
import { harnessed, kubeconfigOf, waitFor, type Harness } from './support/harness.ts';

const encoded = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

function natsToken(type: string, subject, issuer, claims = {}): string {
  const body = {
    iat: 1,
    iss: issuer.getPublicKey(),
    sub: subject.getPublicKey(),
    nats: { type, version: 2, ...claims },
  };
  const signed = `${encoded({ typ: 'JWT', alg: 'ed25519-nkey' })}.${encoded(body)}`;
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString('base64url')}`;
}

test(
  'NATS is entered with a .creds file and a client certificate, and not without either',
  harnessed(async (h) => {
    const [operator, account, user] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createUser()];
    const unlimited = { subs: -1, data: -1, payload: -1 };
    const { cert, key } = certificate(h.folder, 'nats');
    const [scope, [port]] = [new Scope(), await freePorts(1)];
    h.defer(() => scope.close());
    const config = {
      listen: `127.0.0.1:${port}`,
      tls: { cert_file: cert, key_file: key, ca_file: cert, verify: true },
      operator: natsToken('operator', operator, operator),
      resolver: 'MEMORY',
      resolver_preload: {
        [account.getPublicKey()]: natsToken('account', account, operator, { limits: { ...unlimited, conn: -1 } }),
      },
    };
    scope.daemon('nats', program('nats-server'), [
      '-c',
      h.write('nats.conf', JSON.stringify(config, null, 2).slice(1, -1)),
    ]);
    await waitFor('NATS', () => /ready/.test(scope.log('nats')));

    const block = (name: string, text: string) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n`;
    const text =
      block('NATS USER JWT', natsToken('user', user, account, unlimited)) +
      block('USER NKEY SEED', Buffer.from(user.getSeed()).toString());
    const enter = (files) =>
      connectBus({ url: `localhost:${port}`, files: { ca: cert, ...files } }).then((bus) => bus.close());
    for (const saved of [text, text.replaceAll('\n', '\r\n'), text.trimEnd()])
      await enter({ cert, key, creds: h.write('creds', saved) });
    await assert.rejects(enter({ cert, key }), /did not accept the credentials/);
    await assert.rejects(enter({ creds: h.write('creds', text) }), { exitStatus: 1 });
  }),
);

async function listening(h: Harness, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  h.defer(() => (server.close(), server.closeAllConnections()));
  return server.address().port;
}

test(
  "a cluster is entered with a plugin's certificate, and with an OIDC token through a proxy",
  harnessed(async (h) => {
    const files = certificate(h.folder, 'me');
    const [cert, key] = [files.cert, files.key].map((file) => readFileSync(file, 'utf8'));
    const api = createServer(
      { cert, key, ca: cert, requestCert: true, rejectUnauthorized: false },
      ({ socket, headers }, response) =>
        response.end(JSON.stringify(socket.authorized ? 'certificate' : headers.authorization)),
    );
    const port = await listening(h, api);
    let tunnels = 0;
    const proxy = createProxy().on('connect', (_, client) => {
      tunnels++;
      client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(createConnection(port, '127.0.0.1').on('error', () => {})).pipe(client);
    });
    const whoAmI = async (user, more = {}) => {
      const config = kubeconfigOf({ a: `https://localhost:${port}` }, user, {
        'certificate-authority': files.cert,
        ...more,
      });
      const kube = connect({ kubeconfig: h.write('config', config) });
      return kube.get({ apiVersion: 'v1', plural: 'nodes', name: 'a' }).finally(() => kube.close());
    };

    const credential = h.write('credential', { status: { clientCertificateData: cert, clientKeyData: key } });
    assert.equal(await whoAmI({ exec: { command: 'cat', args: [credential] } }), 'certificate');
    const token = `${encoded({})}.${encoded({ exp: 2 ** 33 })}.x`;
    const oidc = { 'auth-provider': { name: 'oidc', config: { 'id-token': token } } };
    const viaProxy = await whoAmI(oidc, { 'proxy-url': `http://127.0.0.1:${await listening(h, proxy)}` });
    assert.deepEqual([viaProxy, tunnels], [`Bearer ${token}`, 1]);
  }),
);

test.run();
