import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { precedenceOf } from '../../actors/runtime/crew.ts';
import { Mailbox } from '../../actors/runtime/mailbox.ts';
import { BEAT_MS, Placement } from '../../actors/runtime/placement/placement.ts';
import { spread } from '../../actors/runtime/placement/spread.ts';
import { compareText } from '../../protocol/selectors.ts';
import { EVERY_CLUSTER, subjects } from '../../protocol/subjects.ts';
import { VirtualClock } from '../support/clock.ts';

const names = (count: number) => Array.from({ length: count }, (_, index) => `c${index}`);
const presence = (replica, offers, more = {}) => {
  return { replica, sentAt: 0, precedence: 2, pinned: false, offers, lockedOut: [], holds: [], ...more };
};

test('every cluster goes to one replica that offers it, no move would even things out, and the answer is stable', () => {
  const property = fc.property(
    fc.array(fc.tuple(fc.subarray(names(12)), fc.subarray(names(12))), { maxLength: 5 }),
    (drawn) => {
      const all = drawn.map(([offers, held], index) =>
        presence(`r${index}`, offers, { holds: held.map((name) => [name, index]) }),
      );
      const shares = spread(all);
      assert.deepEqual(
        [...shares.values()].flat().sort(compareText),
        [...new Set(all.flatMap(({ offers }) => offers))].sort(compareText),
      );
      for (const { replica, offers } of all) {
        for (const [other, share] of shares) {
          if (other === replica) assert.ok(share.every((cluster) => offers.includes(cluster)));
          else if (share.some((cluster) => offers.includes(cluster)))
            assert.ok(share.length - shares.get(replica).length < 2);
        }
      }
      assert.deepEqual(spread(all.toReversed()), shares);
      const sorted = (map) => [...map].map(([replica, share]) => [replica, share.toSorted()]);
      const settled = all.map((one) => ({ ...one, holds: shares.get(one.replica).map((name) => [name, 0]) }));
      assert.deepEqual(sorted(spread(settled)), sorted(shares));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

/** Replicas on virtual time. One that is `frozen` does nothing; one that is `cutOff` runs without a bus. */
function fleet() {
  const clock = new VirtualClock();
  const [replicas, subscriptions] = [new Set(), []];
  let joined = 0;
  function join(offers, options = {}) {
    const self = { serves: [], lockedOut: [], frozen: false, cutOff: false, taken: 0 };
    const bus = {
      publish(sent, body) {
        for (const { subject, mailbox, owner } of subscriptions) {
          const fits = new RegExp(`^${subject.name.replace('*', '[^.]+')}$`).test(sent.name);
          if (fits && !self.cutOff && !owner.cutOff)
            mailbox.put(subject.decode(Buffer.from(sent.encode(body)), sent.name));
        }
      },
      subscribe: (subject) =>
        subscriptions[subscriptions.push({ subject, mailbox: new Mailbox(99), owner: self }) - 1].mailbox,
    };
    const placement = new Placement({ duty: 'ingest', replica: `r${joined++}`, precedence: 2, bus, clock, ...options });
    replicas.add(self);
    return Object.assign(self, {
      beat() {
        const before = self.serves;
        self.serves = placement.beat({ offers, lockedOut: self.lockedOut, running: before });
        self.taken += self.serves.filter((cluster) => !before.includes(cluster)).length;
      },
      leave: () => replicas.delete(self) && placement.leave(),
    });
  }
  async function run(beats: number, check = () => {}) {
    for (let beat = 0; beat < beats; beat++) {
      for (const replica of replicas) {
        if (!replica.frozen) replica.beat();
        await clock.advance(BEAT_MS / replicas.size);
        check();
      }
    }
  }
  const neverTwice = () => {
    const served = [...replicas].flatMap(({ serves }) => serves);
    assert.equal(new Set(served).size, served.length);
  };
  return { join, run, neverTwice };
}
const loads = (...replicas) => replicas.map(({ serves }) => serves.length);

test('a replica that joins gets its share by the fewest moves, and one that leaves hands over at once', async () => {
  const { join, run, neverTwice } = fleet();
  const [a, b] = [join(names(12)), join(names(12))];
  await run(4, neverTwice);
  assert.deepEqual(loads(a, b), [6, 6]);
  const c = join(names(12));
  await run(6, neverTwice);
  assert.deepEqual([loads(a, b, c), a.taken + b.taken + c.taken], [[4, 4, 4], 16]);
  a.leave();
  await run(2, neverTwice);
  assert.deepEqual(loads(b, c), [6, 6]);
});

for (const fault of ['frozen', 'cutOff']) {
  test(`the clusters of a replica that is ${fault} move within five beats, and it takes none back unasked`, async () => {
    const { join, run, neverTwice } = fleet();
    const [a, b] = [join(names(4)), join(names(4))];
    await run(4);
    a[fault] = true;
    await run(5);
    assert.equal(b.serves.length, 4);
    await run(10);
    a[fault] = false;
    await run(8, neverTwice);
    assert.deepEqual(loads(a, b), [2, 2]);
  });
}

test('a short loss of NATS moves nothing, and a lone replica keeps its clusters through a long one', async () => {
  const { join, run } = fleet();
  const all = [join(names(4)), join(names(4)), join(['own'])];
  for (const outage of [0, 8, 60]) {
    for (const replica of all) replica.cutOff = true;
    await run(outage);
    assert.deepEqual(loads(...all), { 0: [0, 0, 0], 8: [2, 2, 1], 60: [0, 0, 1] }[outage]);
    for (const replica of all) replica.cutOff = false;
    await run(4);
    assert.deepEqual(loads(...all), [2, 2, 1]);
  }
  assert.deepEqual(
    all.map(({ taken }) => taken),
    [4, 4, 1],
  );
});

test('a cluster goes to whoever acts, then to whoever can reach it, then to its own agent', async () => {
  const { join, run, neverTwice } = fleet();
  const dry = join(['eu'], { pinnedTo: 'eu', precedence: 1 });
  await run(4);
  const hub = join(['eu', 'us']);
  await run(6, neverTwice);
  assert.deepEqual(loads(dry, hub), [0, 2]);
  const agent = join(['eu'], { pinnedTo: 'eu' });
  await run(8);
  assert.deepEqual(loads(dry, hub, agent), [0, 1, 1]);
  agent.lockedOut = ['eu'];
  await run(6, neverTwice);
  assert.deepEqual(loads(dry, hub, agent), [0, 2, 0]);
});

test('a dry run of one cluster takes no duty from a live fleet', async () => {
  for (const duty of ['ingest', 'selectors', 'monitor']) {
    const { join, run } = fleet();
    const as = (dryRun) => ({ duty, precedence: precedenceOf(duty, [{ role: 'executor', dryRun }]) });
    const [live, dry] = [join(['eu', 'us'], as(false)), join(['eu'], { ...as(true), pinnedTo: 'eu' })];
    await run(8);
    assert.deepEqual(loads(live, dry), [2, 0], duty);
  }
});

test("an agent's presence counts for its own cluster alone", () => {
  const [own, heard] = [subjects.presence('eu', 'ingest'), subjects.presence(EVERY_CLUSTER, 'ingest')];
  const hear = (more) =>
    heard.decode(own.encode(presence('r', ['eu', 'us'], { holds: [['us', 0]], ...more })), own.name);
  assert.deepEqual(hear({ cluster: 'eu' }), presence('r', ['eu'], { cluster: 'eu' }));
  assert.throws(() => hear({}), /speaks for the fleet/);
  assert.throws(() => hear({ cluster: 'us' }), /wrong cluster/);
});

test.run();
