import assert from 'node:assert/strict';
import { on } from 'node:events';
import { createConnection } from 'node:net';
import fc from 'fast-check';
import { test } from 'uvu';
import { connectBus } from '../../actors/runtime/bus.ts';
import { Assembler, split } from '../../actors/runtime/parts.ts';
import { stamp } from '../../protocol/events.ts';
import { clusterToken, EVERY_CLUSTER, subjects } from '../../protocol/subjects.ts';
import { startNats, type TestNats } from '../support/nats.ts';
import { harnessed, waitFor } from './support/harness.ts';

let nats: TestNats;
test.before(async () => void (nats = await startNats()));
test.after(() => nats?.stop());

const progress = (cluster: string, message = '') => ({ ...stamp(cluster, 0), id: 'c1', node: 'a', message });

test('a secret that breaks its URL is refused, not taken for a host', async () => {
  const [, address] = nats.url.split('@');
  for (const mark of '/?#,')
    await assert.rejects(connectBus({ url: `nats://${address}${mark}rest@${address}` }), {
      exitStatus: 2,
      message: /percent-encoded/,
    });
});

test('every cluster name is one token of its own', () => {
  const unescape = (token: string) =>
    token.replace(/_(?:u(....)|(..))/g, (_, wide, narrow) => String.fromCharCode(parseInt(wide ?? narrow, 16)));
  const names = fc.oneof(fc.string({ unit: 'binary', minLength: 1 }), fc.stringMatching(/^[._*> u2ea-]+$/));
  const property = fc.property(names, (name) => {
    assert.match(clusterToken(name), /^[\w-]+$/);
    assert.equal(unescape(clusterToken(name)), name);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  assert.equal(clusterToken('arn:aws:eks/prod.eu'), 'arn_3aaws_3aeks_2fprod_2eeu');
});

test('parts of two messages may interleave, and a lost part spoils only its own', () => {
  const property = fc.property(fc.uint8Array({ minLength: 9 }), fc.integer({ min: 1, max: 4 }), (bytes, size) => {
    const assembler = new Assembler();
    const [whole, holed] = [split(bytes, size), split(bytes, size)];
    assembler.add(whole[0]!);
    assembler.add(holed[0]!);
    assert.throws(() => assembler.add(holed[2]!), /missing/);
    assert.deepEqual(
      whole
        .slice(1)
        .map((part) => assembler.add(part))
        .at(-1),
      Buffer.from(bytes),
    );
  });
  fc.assert(property, { seed: 1 });
});

test(
  'a cluster named like a wildcard hears only itself',
  harnessed(async (h) => {
    const bus = await nats.connect();
    const star = await h.collect(bus, subjects.progress('*'));
    const all = await h.collect(bus, subjects.progress(EVERY_CLUSTER));
    for (const name of ['a.b c', '>', '*']) bus.publish(subjects.progress(name), progress(name));
    await waitFor('all three', () => all.length === 3);
    assert.deepEqual(star, [progress('*')]);
  }),
);

test(
  'a proposal of several MiB arrives whole',
  harnessed(async (h) => {
    const bus = await nats.connect();
    const received = await h.collect(bus, subjects.proposals('big'));
    const marks = Array.from({ length: 200_000 }, (_, index) => `ip-10-0-node-${index}`);
    const proposal = {
      from: 'drift' as const,
      basedOn: { epoch: 'e', revision: 1 },
      commands: [],
      marks,
      eligible: 1,
      kept: [],
    };
    bus.publish(subjects.proposals('big'), proposal);
    assert.deepEqual(await waitFor('it', () => received[0]), proposal);
  }),
);

test(
  'malformed messages are dropped and counted',
  harnessed(async (h) => {
    const bus = await nats.connect();
    const subject = subjects.progress('a');
    const received = await h.collect(bus, subject);
    for (const text of ['', '{', '{"id":1}', JSON.stringify(progress('another cluster'))]) {
      bus.publish({ ...subject, encode: () => Buffer.from(text) }, progress('a'));
    }
    bus.publish(subject, progress('a'));
    await waitFor('the good one', () => received.length > 0);
    assert.deepEqual([received, bus.dropped.malformed], [[progress('a')], 4]);
  }),
);

test(
  'a full mailbox keeps the newest',
  harnessed(async ({ signal }) => {
    const bus = await nats.connect();
    const mailbox = bus.subscribe(subjects.progress('a'), { signal, limit: 2 });
    for (const message of '12345') bus.publish(subjects.progress('a'), progress('a', message));
    await bus.flush();
    assert.equal(bus.dropped.overflow, 3);
    assert.equal((await mailbox[Symbol.asyncIterator]().next()).value.message, '4');
  }),
);

test(
  'a subscriber that has stopped reading holds up no other',
  harnessed(async (h) => {
    const { hostname, port, username } = new URL(nats.url);
    const stuck = createConnection(Number(port), hostname);
    h.defer(() => stuck.destroy());
    stuck.write(`CONNECT {"auth_token":"${username}","verbose":false}\r\nSUB ebb.v1.> 1\r\nPING\r\n`);
    for await (const [chunk] of on(stuck, 'data')) if (chunk.includes('PONG')) break;
    stuck.pause();
    const bus = await nats.connect();
    const received = await h.collect(bus, subjects.progress('a'));
    for (let count = 0; count < 60; count++) bus.publish(subjects.progress('a'), progress('a', 'x'.repeat(500_000)));
    await waitFor('all of them', () => received.length === 60);
  }),
);

test(
  'a bus that trusts one ingest drops the snapshots of any other',
  harnessed(async (h) => {
    const executor = await nats.connect({ seal: 'ours' });
    const received = await h.collect(executor, subjects.snapshot('a'));
    for (const [epoch, seal] of Object.entries({
      unsigned: undefined,
      other: 'theirs',
      own: 'ours',
    })) {
      const ingest = await nats.connect({ seal });
      ingest.publish(subjects.snapshot('a'), { cluster: 'a', epoch, revision: 0, sentAt: 0, doubt: null, frame: null });
      await ingest.flush();
    }
    await waitFor('its own', () => received.length > 0);
    assert.deepEqual([received.map(({ epoch }) => epoch), executor.dropped.untrusted], [['own'], 2]);
  }),
);

test('the private server refuses a client without its token, and messages never show one', async () => {
  const { host } = new URL(nats.url);
  await assert.rejects(connectBus({ url: host }), /did not accept the credentials/);
  await assert.rejects(connectBus({ url: `nats://s3cret@${host}` }), /^(?!.*s3cret).*did not accept/);
  await assert.rejects(connectBus({ url: `http://${host}` }), { exitStatus: 2 });
});

test('a bus knows when its server has gone', async () => {
  const doomed = await startNats();
  const bus = await connectBus({ url: doomed.url });
  assert.ok(bus.connected);
  await doomed.stop();
  await waitFor('the loss', () => !bus.connected);
  bus.publish(subjects.progress('a'), progress('a'));
  assert.equal(bus.dropped.unsent, 1);
  await bus.close();
  await assert.rejects(connectBus({ url: doomed.url }), /Cannot reach NATS at 127.0.0.1:\d+ /);
});

test.run();
