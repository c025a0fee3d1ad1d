import assert from 'node:assert/strict';
import { setImmediate as settle } from 'node:timers/promises';
import { test } from 'uvu';
import { Threads } from '../../workers/threads.ts';

/** Work lasts until it is ended. `running` has the thread of each that has started. */
function sharing(workers: number) {
  let made = 0;
  const threads = new Threads(workers, () => {
    const id = made++;
    return { run: async () => id };
  });
  const [running, ends] = [new Map(), new Map()];
  const start = (name, seat, wish?) => {
    const work = async (pool) => {
      running.set(name, { thread: await pool.run(), width: pool.threads });
      await new Promise((resolve) => ends.set(name, resolve));
      running.delete(name);
    };
    void seat.borrow(work, wish);
    return settle();
  };
  const end = (name) => (ends.get(name)(), settle());
  return { seat: (kind) => threads.seat(kind, new AbortController().signal), start, end, running };
}

test('endless searches of huge clusters leave threads for urgent and for brief work', async () => {
  const { seat, start, running } = sharing(2);
  for (const name of ['huge', 'vast', 'later']) await start(name, seat('long'), { background: true });
  await start('urgent', seat('long'));
  await start('next', seat('long'));
  await start('brief', seat('brief'));
  assert.deepEqual([...running.keys()], ['huge', 'vast', 'urgent', 'brief']);
});

test('urgent work goes before background work that has waited longer', async () => {
  const { seat, start, end, running } = sharing(1);
  for (const name of ['a', 'b']) await start(name, seat('long'));
  await start('background', seat('long'), { background: true });
  await start('urgent', seat('long'));
  await end('a');
  assert.deepEqual([...running.keys()], ['b', 'urgent']);
});

test('a seat has one loan at a time, on the thread that it had before', async () => {
  const { seat, start, end, running } = sharing(2);
  const [eu, us] = [seat('brief'), seat('brief')];
  for (const [name, own] of [
    ['us', us],
    ['eu', eu],
    ['eu again', eu],
  ])
    await start(name, own);
  assert.deepEqual([...running.keys()], ['us', 'eu']);
  for (const name of ['eu', 'us', 'eu again']) await end(name);
  await start('us again', us);
  assert.equal(running.get('us again').thread, 0);
});

test('a large cluster gets every worker only while it is alone', async () => {
  const { seat, start, end, running } = sharing(3);
  const huge = seat('long');
  await start('alone', huge, { wide: true });
  assert.equal(running.get('alone').width, 3);
  await end('alone');
  seat('long');
  await start('sharing', huge, { wide: true });
  assert.equal(running.get('sharing').width, 1);
});

test.run();
