import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'uvu';
import { Feed } from '../../actors/ingest/feed.ts';
import { Replica } from '../../actors/runtime/replica.ts';
import type { Change } from '../../protocol/cluster/state.ts';
import { subjects } from '../../protocol/subjects.ts';
import { SnapshotReader } from '../../workers/snapshot-log.ts';
import { VirtualClock } from '../support/clock.ts';
import { startNats, type TestNats } from '../support/nats.ts';
import { harnessed, type Harness } from './support/harness.ts';

let nats: TestNats;
test.before(async () => void (nats = await startNats()));
test.after(() => nats?.stop());

const rows = (...keys: string[]) => keys.map((key): Change => ({ table: 'namespaces', key, fact: {} }));

async function following(h: Harness) {
  const [cluster, bus, clock] = [randomUUID(), await nats.connect(), new VirtualClock()];
  const asked = await h.collect(bus, subjects.snapshotWanted(cluster));
  const updates = await h.collect(bus, subjects.snapshot(cluster));
  const replica = new Replica({ cluster, bus, clock, signal: h.signal });
  const feed = new Feed(cluster, bus, clock);
  /** One round trip delivers what was sent, and a second whatever that prompted. */
  const settled = async () => {
    for (let trip = 0; trip < 2; trip++) await bus.flush().then(() => clock.advance(0));
    return { keys: [...replica.state.tables.namespaces.keys()].join(), fresh: replica.fresh };
  };
  feed.sendAll(rows('a'));
  assert.deepEqual(await settled(), { keys: 'a', fresh: true });
  return { cluster, bus, clock, asked, updates, replica, feed, settled };
}

test(
  'a gap stops the replica until the full frame that it asks for',
  harnessed(async (h) => {
    const { feed, clock, asked, settled } = await following(h);
    await clock.advance(2000);
    feed.revision++;
    feed.sendChanges(rows('c'));
    feed.sendChanges(rows('d'));
    assert.deepEqual(await settled(), { keys: 'a', fresh: false });
    assert.equal(asked.length, 2);
    feed.sendAll(rows('b', 'c', 'd'));
    assert.deepEqual(await settled(), { keys: 'b,c,d', fresh: true });
  }),
);

test(
  'a heartbeat reveals a lost last frame',
  harnessed(async (h) => {
    const { feed, settled } = await following(h);
    feed.revision++;
    feed.sendChanges([]);
    assert.equal((await settled()).fresh, false);
  }),
);

test(
  'silence makes it stale, and replayed mail does not freshen it',
  harnessed(async (h) => {
    const { cluster, bus, clock, feed, updates, settled } = await following(h);
    feed.sendChanges(rows('b'));
    await settled();
    await clock.advance(6000);
    for (const update of updates.splice(0)) bus.publish(subjects.snapshot(cluster), update);
    assert.deepEqual(await settled(), { keys: 'a,b', fresh: false });
    feed.sendChanges([]);
    assert.equal((await settled()).fresh, true);
  }),
);

test(
  'it keeps to one ingest until that one stops',
  harnessed(async (h) => {
    const { cluster, bus, clock, feed, settled } = await following(h);
    const other = new Feed(cluster, bus, clock);
    other.sendAll(rows('z'));
    assert.deepEqual(await settled(), { keys: 'a', fresh: true });
    feed.sendChanges([], 'the ingest has stopped');
    other.sendAll(rows('z'));
    assert.deepEqual(await settled(), { keys: 'z', fresh: true });
  }),
);

test(
  'a damaged frame is counted and changes nothing',
  harnessed(async (h) => {
    const { cluster, bus, updates, settled } = await following(h);
    bus.publish(subjects.snapshot(cluster), {
      ...updates[0]!,
      revision: 1,
      frame: { full: false, bytes: Buffer.from('?') },
    });
    assert.deepEqual(await settled(), { keys: 'a', fresh: false });
    assert.equal(bus.dropped.malformed, 1);
  }),
);

test(
  'workers see what the replica sees, also once its log has filled up',
  harnessed(async (h) => {
    const { feed, replica, settled } = await following(h);
    const [reader, logs, applied] = [new SnapshotReader(), new Set<string>(), [] as number[]];
    replica.onApplied(({ changes }) => applied.push(changes.length));
    for (const letter of 'bcd') {
      const changed = replica.changed();
      feed.sendChanges(rows(letter.repeat(150_000)));
      await Promise.all([changed, settled()]);
      reader.follow(replica.snapshot);
      logs.add(replica.snapshot.log);
      assert.deepEqual(reader.state, replica.state);
    }
    assert.deepEqual([logs.size, applied], [2, [1, 1, 1]]);
  }),
);

test.run();
