import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { json } from 'node:stream/consumers';
import { test } from 'uvu';
import { systemClock as clock } from '../../actors/runtime/clock.ts';
import { Clusters } from '../../actors/runtime/clusters.ts';
import { silentLog as log } from '../../actors/runtime/log.ts';
import { ROLES } from '../../actors/runtime/roles.ts';
import { startNats } from '../support/nats.ts';
import { harnessed, waitFor } from './support/harness.ts';
import { refuse } from './support/mock-api.ts';

test(
  'of two names for one cluster in one replica, only one gets the Lease',
  harnessed(async (h) => {
    const [nats, api] = [await startNats(), await h.mockApi()];
    h.defer(() => nats.stop());
    let lease;
    const serveLease = async (response, request) => {
      if (request.method !== 'GET') lease = { ...(await json(request)), metadata: { resourceVersion: '1' } };
      return lease ? response.end(JSON.stringify(lease)) : refuse(404)(response, request);
    };
    api.fault(/leases/, serveLease, Infinity);
    const methodsOf = (name) =>
      api.requests.filter(({ url }) => url.pathname.startsWith(`/${name}/`)).map(({ method }) => method);

    const contextOf = (name) => [name, { name, cluster: { server: `${api.url}/${name}` }, user: {} }];
    const clusters = new Map(['direct', 'gateway'].map(contextOf));
    const actor = await ROLES.executor({ clusters, namespace: 'ns', identity: 'replica' }, new EventEmitter());
    const executors = new Clusters('executor', actor, { bus: await nats.connect(), clock, log });
    h.defer(() => executors.serve([]));

    await executors.serve(['direct']);
    await waitFor('the first to hold the Lease', () => lease);
    await executors.serve(['direct', 'gateway']);
    await waitFor('the second to try twice', () => methodsOf('gateway').length >= 2);
    assert.deepEqual(methodsOf('gateway').slice(0, 2), ['GET', 'GET']);
  }),
);

test.run();
