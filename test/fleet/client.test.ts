import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { test } from 'uvu';
import { connect, Unreachable } from '../../actors/kubernetes/client.ts';
import { loadContext } from '../../actors/kubernetes/kubeconfig.ts';
import { listAll } from '../../actors/kubernetes/list.ts';
import { BadInput } from '../../protocol/errors.ts';
import { harnessed, kubeconfigOf } from './support/harness.ts';
import { aPod, refuse } from './support/mock-api.ts';

const PODS = { apiVersion: 'v1', plural: 'pods' };
const POD = { ...PODS, namespace: 'shop', name: 'web' };
const SERVER = 'https://127.0.0.1:1';
const same = (object: unknown) => object;

function recordingClock() {
  const slept: number[] = [];
  return { slept, now: Date.now, sleep: async (ms: number) => void slept.push(ms) };
}

test(
  'kubeconfigs merge as in kubectl: the first wins, and missing files are passed over',
  harnessed((h) => {
    const first = h.write('first', kubeconfigOf({ a: SERVER }, { tokenFile: 'token' }));
    const second = h.write('second', kubeconfigOf({ b: 'https://127.0.0.1:2', a: 'https://127.0.0.1:3' }));
    const env = { KUBECONFIG: [join(h.folder, 'none'), h.write('empty', ''), first, second].join(delimiter) };
    const { name, cluster, user } = loadContext({}, env);
    assert.deepEqual([name, cluster.server, user.tokenFile], ['a', SERVER, join(h.folder, 'token')]);
    assert.equal(loadContext({ context: 'b' }, env).cluster.server, 'https://127.0.0.1:2');
    assert.equal(loadContext({ kubeconfig: second }, env).name, 'b');
  }),
);

test(
  'a bad kubeconfig gives its cause and its fix, and never its secrets',
  harnessed((h) => {
    const good = kubeconfigOf({ a: SERVER });
    const cases: [unknown, string | undefined, RegExp][] = [
      [good, 'b', /no context "b"\. Pass --context with one of: a\.$/],
      [{ ...good, 'current-context': '' }, undefined, /no current context/],
      [{ ...good, clusters: [] }, undefined, /has no cluster/],
      [{ ...good, users: null }, undefined, /names the user "me"/],
      [{ ...good, clusters: 3 }, undefined, /clusters: .*expected array/],
      ['users:\n- token: s3cret\n bad: [', undefined, /^(?!.*s3cret).*line 3 is not valid YAML/s],
    ];
    for (const [content, context, message] of cases) {
      assert.throws(() => loadContext({ kubeconfig: h.write('config', content), context }), { exitStatus: 2, message });
    }
    const env = { KUBECONFIG: join(h.folder, 'none'), KUBERNETES_SERVICE_HOST: '127.0.0.1' };
    assert.throws(() => loadContext({}, env), /no kubeconfig at .*none\. Pass --kubeconfig/);
  }),
);

test(
  'a plain HTTP server elsewhere is given no credentials',
  harnessed((h) => {
    const kubeconfig = h.write('config', kubeconfigOf({ a: 'http://cluster.invalid' }, { token: 's3cret' }));
    assert.deepEqual(loadContext({ kubeconfig }).user, {});
  }),
);

test(
  'a rotated token file is reread after a 401',
  harnessed(async (h) => {
    const api = await h.mockApi();
    const kube = api.client({ tokenFile: h.write('token', 'old\n') });
    await kube.get(POD);
    h.write('token', 'new\n');
    api.fault(/web/, refuse(401));
    await kube.get(POD);
    assert.deepEqual(
      api.requests.map(({ headers }) => headers.authorization),
      ['Bearer old', 'Bearer old', 'Bearer new'],
    );
  }),
);

test(
  'a login plugin runs once for many requests, and is told its API version',
  harnessed(async (h) => {
    const api = await h.mockApi();
    h.write('login', `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$0.log"\necho '{"status":{"token":"minted"}}'`);
    const exec = { command: './login', apiVersion: 'client.authentication.k8s.io/v1' };
    const kube = connect({ kubeconfig: h.write('config', kubeconfigOf({ a: api.url }, { exec })) });
    await Promise.all([kube.get(POD), kube.get(POD)]);
    await kube.get(POD);
    assert.deepEqual(
      api.requests.map(({ headers }) => headers.authorization),
      Array(3).fill('Bearer minted'),
    );
    assert.equal(JSON.parse(readFileSync(join(h.folder, 'login.log'), 'utf8')).apiVersion, exec.apiVersion);

    const garbled = api.client({ exec: { command: h.write('garbled', '#!/bin/sh\necho s3cret') } });
    await assert.rejects(garbled.get(POD), /Cannot log in .*it printed no credential/);
  }),
);

test(
  "a failing login plugin's complaint is passed on without its variables or a token",
  harnessed(async (h) => {
    const command = h.write('plugin', '#!/bin/sh\necho "expired: $KEY eyJhbGciOiJSUzI1NiIsImtpZCI6" >&2; exit 1');
    const kube = (await h.mockApi()).client({ exec: { command, env: [{ name: 'KEY', value: 's3cret' }] } });
    await assert.rejects(listAll(kube, PODS, same), /: expired: \[hidden\] \[hidden\]\. Check/);
  }),
);

test(
  'reads wait as Retry-After says; writes are never repeated',
  harnessed(async (h) => {
    const [api, clock] = [await h.mockApi(), recordingClock()];
    const kube = api.client({}, clock);
    api.fault(/web/, refuse(429, { 'Retry-After': '7' }), 2);
    await kube.get(POD);
    assert.deepEqual(clock.slept, [7000, 7000]);

    const causes = [{ reason: 'DisruptionBudget' }];
    api.fault(/eviction/, refuse(429, { 'Retry-After': '10' }, { details: { causes } }));
    await assert.rejects(kube.create({ ...POD, subresource: 'eviction' }, {}), {
      status: 429,
      retryAfterMs: 10_000,
      causes,
    });
    api.fault(/web/, (response) => response.destroy());
    await assert.rejects(kube.patch(POD, {}), Unreachable);
    assert.equal(api.requests.length, 5);

    api.fault(/web/, refuse(429), Infinity);
    await assert.rejects(kube.get(POD), { status: 429 });
  }),
);

test(
  'a deadline covers a silent server and a stalled body',
  harnessed(async (h) => {
    const api = await h.mockApi();
    api.fault(/web/, () => {});
    await assert.rejects(api.client().get(POD, { timeoutMs: 50 }), /Cannot reach .*no answer within/);
    api.fault(/web/, (response) => response.write('{'));
    await assert.rejects(api.client().get(POD, { timeoutMs: 50 }), /no answer within/);
  }),
);

test(
  'a name stays one segment of the path',
  harnessed(async (h) => {
    const api = await h.mockApi();
    await api.client().get({ ...POD, name: 'a b?c#%' });
    for (const name of ['', '..', 'a/b']) await assert.rejects(api.client().delete({ ...POD, name }), BadInput);
    assert.deepEqual(
      api.requests.map(({ url }) => url.pathname),
      ['/api/v1/namespaces/shop/pods/a%20b%3Fc%23%25'],
    );
  }),
);

test(
  'gzip is read, and a server that is not Kubernetes is named as such',
  harnessed(async (h) => {
    const api = await h.mockApi();
    api.fault(/web/, (response) => response.writeHead(200, { 'Content-Encoding': 'gzip' }).end(gzipSync('{"a":1}')));
    assert.deepEqual(await api.client().get(POD), { a: 1 });
    api.fault(/pods/, (response) => response.end('<html>'));
    await assert.rejects(listAll(api.client(), PODS, same), /does not answer as a Kubernetes API server/);
  }),
);

test(
  'a list is paged, and starts again when its continue token expires',
  harnessed(async (h) => {
    const api = await h.mockApi();
    for (let index = 0; index < 4200; index++) api.put('pods', aPod(`p${index}`));
    api.fault(/continue=4000/, refuse(410));
    assert.equal((await listAll(api.client(), PODS, same)).items.length, 4200);
    assert.equal(api.lists('pods'), 2);
  }),
);

test(
  'a forbidden resource that is not installed counts as absent',
  harnessed(async (h) => {
    const api = await h.mockApi();
    const pools = { apiVersion: 'karpenter.sh/v1', plural: 'nodepools', optional: true };
    api.fault(/nodepools/, refuse(403), 2);
    api.fault(/karpenter.sh\/v1$/, refuse(404));
    assert.deepEqual(await listAll(api.client(), pools, same), { items: [] });
    api.fault(/karpenter.sh\/v1$/, (response) => response.end('{"resources":[{"name":"nodepools"}]}'));
    await assert.rejects(listAll(api.client(), pools, same), /forbids ebb to list nodepools/);
  }),
);

test.run();
