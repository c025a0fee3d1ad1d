import assert from 'node:assert/strict';
import { test } from 'uvu';
import { stamp } from '../../protocol/events.ts';
import { subjects } from '../../protocol/subjects.ts';
import { startNats } from '../support/nats.ts';
import { harnessed, waitFor, type Harness } from './support/harness.ts';

async function history(h: Harness) {
  const nats = await startNats();
  h.defer(() => nats.stop());
  const bus = await nats.connect();
  const progress = (cluster: string, id: string) =>
    bus.publish(subjects.progress(cluster), { ...stamp(cluster, 0), id, node: 'a', message: '' });
  const replayed = async (options = {}) => {
    const ids: string[] = [];
    for await (const { event } of bus.replay(options)) ids.push(event.id);
    return ids;
  };
  const stored = (count: number) => waitFor(`${count} to be stored`, async () => (await replayed()).length === count);
  return { bus, progress, replayed, stored };
}

test(
  'history is replayed in order, by cluster and since a time, without what is malformed',
  harnessed(async (h) => {
    const { bus, progress, replayed, stored } = await history(h);
    await assert.rejects(replayed(), /no history to replay.*monitor role/);
    await bus.keepHistory(2 ** 20);
    assert.deepEqual(await replayed(), []);

    const decision = { id: 'a', reason: 'empty', dryRun: false, nodes: [], launches: [], moves: 0, saving: null };
    bus.publish(subjects.decisions('eu.1'), { ...stamp('eu.1', 0), ...decision });
    bus.publish({ ...subjects.progress('us'), encode: () => Buffer.from('{') }, undefined);
    progress('us', 'b');
    await stored(2);
    const since = Date.now() + 1;
    await waitFor('the clock', () => Date.now() > since);
    progress('eu.1', 'c');
    await stored(3);
    assert.deepEqual(await replayed(), ['a', 'b', 'c']);
    assert.deepEqual(await replayed({ cluster: 'eu.1' }), ['a', 'c']);
    assert.deepEqual(await replayed({ since }), ['c']);
  }),
);

test(
  'a replay that follows goes on live with none lost or repeated',
  harnessed(async (h) => {
    const { bus, progress } = await history(h);
    await bus.keepHistory(2 ** 20);
    const ids = Array.from({ length: 1500 }, (_, index) => String(index));
    const unsent = [...ids];
    for (const id of unsent.splice(0, 1200)) progress('eu', id);
    const seen: string[] = [];
    await waitFor('them to be stored', async () => {
      for await (const { event } of bus.replay({})) if (event.id === '1199') return true;
    });
    const replay = bus.replay({ follow: true })[Symbol.asyncIterator]();
    while (seen.length < ids.length) {
      const next = replay.next();
      if (unsent.length > 0) progress('eu', unsent.shift()!);
      seen.push((await next).value.event.id);
    }
    assert.deepEqual(seen, ids);
  }),
);

test(
  'a noisy cluster loses its own oldest history, and nobody else does',
  harnessed(async (h) => {
    const { bus, progress, replayed } = await history(h);
    await bus.keepHistory(2 ** 22);
    progress('quiet', 'kept');
    for (let id = 1; id <= 10_005; id++) progress('noisy', String(id));
    const noisy = await waitFor('all', () =>
      replayed({ cluster: 'noisy' }).then((ids) => ids.at(-1) === '10005' && ids[0] === '6' && ids),
    );
    assert.deepEqual([noisy.length, await replayed({ cluster: 'quiet' })], [10_000, ['kept']]);
  }),
);

test.run();
