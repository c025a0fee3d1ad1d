import assert from 'node:assert/strict';
import { test } from 'uvu';
import { Reflector } from '../../actors/kubernetes/reflector.ts';
import { systemClock } from '../../actors/runtime/clock.ts';
import { harnessed, waitFor, type Harness } from './support/harness.ts';
import { aPod, refuse, type MockApi } from './support/mock-api.ts';

/** Cuts long waits short. */
const clock = {
  now: Date.now,
  sleep: (ms: number, signal?: AbortSignal) => systemClock.sleep(Math.min(ms, 100), signal),
  jitter: Math.random,
};

function reflect(h: Harness, api: MockApi, kube = api.client()) {
  let names = new Set<string>();
  const reflector = new Reflector<string>(
    kube,
    clock,
    { apiVersion: 'v1', plural: 'pods', optional: true },
    {
      digest: (object) => (object as ReturnType<typeof aPod>).metadata.name,
      replace: (items) => (names = new Set(items)),
      update: (name) => names.add(name),
      remove: (name) => names.delete(name),
    },
  );
  const ended = reflector.run(h.signal);
  h.defer(() => ended);
  const shows = (wanted: string) =>
    waitFor(`"${wanted}"`, () => [...names].sort().join() === wanted && reflector.doubt === undefined);
  return { reflector, shows };
}

async function watching(h: Harness) {
  const api = await h.mockApi();
  api.put('pods', aPod('a'));
  const reflected = reflect(h, api);
  await reflected.shows('a');
  return { api, watch: await waitFor('a watch', () => api.watches('pods')[0]), ...reflected };
}

test(
  'a dropped watch resumes where it was, with no new list',
  harnessed(async (h) => {
    const { api, watch, shows } = await watching(h);
    api.put('pods', aPod('b'));
    await shows('a,b');
    watch.write('{"type":"ADDED","obj', () => watch.destroy());
    await waitFor('the drop', () => watch.destroyed);
    api.remove('pods', 'a');
    await shows('b');
    assert.equal(api.lists('pods'), 1);
    assert.equal(api.requests.at(-1)!.url.searchParams.get('resourceVersion'), '2');
  }),
);

test(
  'a bookmark moves the place to resume from',
  harnessed(async (h) => {
    const { api, watch } = await watching(h);
    watch.end('{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"77"}}}\n');
    await waitFor('a second watch', () => api.requests.length === 3);
    assert.equal(api.requests[2]!.url.searchParams.get('resourceVersion'), '77');
  }),
);

test(
  '410 as an event leads to a new list',
  harnessed(async (h) => {
    const { api, watch, shows } = await watching(h);
    api.lose('pods', 'a');
    watch.write('{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}\n');
    await shows('');
    assert.equal(api.lists('pods'), 2);
  }),
);

test(
  '410 as a status leads to a new list',
  harnessed(async (h) => {
    const { api, watch, shows } = await watching(h);
    api.lose('pods', 'a');
    api.fault(/watch/, refuse(410));
    watch.destroy();
    await shows('');
    assert.equal(api.lists('pods'), 2);
  }),
);

test(
  'while it is throttled it is in doubt, and afterwards it catches up with no list',
  harnessed(async (h) => {
    const { api, watch, shows, reflector } = await watching(h);
    const lift = api.fault(/watch/, refuse(429, { 'Retry-After': '0' }), Infinity);
    watch.destroy();
    api.put('pods', aPod('b'));
    await waitFor('doubt', () => reflector.doubt?.includes('mock 429'));
    lift();
    await shows('a,b');
    assert.equal(api.lists('pods'), 1);
  }),
);

test(
  'a watch that outlasts its agreed end is taken for dead',
  harnessed(async (h) => {
    const api = await h.mockApi();
    const kube = api.client();
    api.fault(/watch/, (response) => response.flushHeaders());
    const { shows } = reflect(h, api, {
      ...kube,
      watch: (of, options) => kube.watch(of, { ...options, timeoutSeconds: 1 }),
    });
    await waitFor('the silent watch', () => api.requests.length === 2);
    api.put('pods', aPod('a'));
    await shows('a');
    assert.equal(api.lists('pods'), 1);
  }),
);

test(
  'a custom resource may be installed late, and removed again',
  harnessed(async (h) => {
    const api = await h.mockApi();
    api.absent.add('pods');
    api.put('pods', aPod('a'));
    const { shows } = reflect(h, api);
    await shows('');
    api.absent.clear();
    await shows('a');
    const watch = await waitFor('a watch', () => api.watches('pods')[0]);
    api.absent.add('pods');
    watch.end();
    await shows('');
    assert.ok(api.lists('pods') >= 3);
  }),
);

test.run();
