import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { Lease } from '../../actors/executor/lease.ts';
import { LEASE } from '../../actors/executor/limits.ts';
import { ApiError } from '../../actors/kubernetes/client.ts';
import { SEEDED } from './support.ts';

/** Two executors, whose clocks are an hour apart, and one stored Lease. */
function contest() {
  const world = { now: 0, stored: undefined, version: 0 };
  const write = async (_target, { metadata, spec }) => {
    if (metadata.resourceVersion !== world.stored?.metadata.resourceVersion) throw new ApiError(409, 'conflict');
    world.stored = { metadata: { resourceVersion: `${++world.version}` }, spec };
  };
  const get = async () => world.stored ?? Promise.reject(new ApiError(404, 'missing'));
  const kube = { get, create: write, replace: write };
  const lease = (identity, skew) =>
    new Lease({ kube, identity, namespace: 'ns', clock: { now: () => world.now + skew } });
  return { world, a: lease('a', 0), b: lease('b', 3_600_000) };
}

test('two executors never hold the Lease at once, and a silent holder is succeeded', async () => {
  const turns = fc.array(fc.oneof(fc.constantFrom(['a'], ['b'], ['a', 'b']), fc.nat(LEASE.durationMs)));
  const exclusive = fc.asyncProperty(turns, async (chosen) => {
    const { world, ...leases } = contest();
    for (const turn of [...chosen, ['b'], LEASE.durationMs, ['b']]) {
      if (typeof turn === 'number') world.now += turn;
      else await Promise.all(turn.map((name) => leases[name].claim()));
      assert.ok(!(leases.a.held && leases.b.held));
    }
    assert.ok(leases.b.held);
  });
  await fc.assert(exclusive, SEEDED);
});

test('writes stop well before the Lease can expire', async () => {
  const { world, a } = contest();
  await a.claim();
  world.now += LEASE.actForMs;
  await assert.rejects(a.guard(new AbortController().signal).delete({}), /no longer holds the Lease/);
});

test.run();
