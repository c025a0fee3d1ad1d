import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { test } from 'uvu';
import { podsOn } from '../../actors/executor/pods-on.ts';
import { pod } from '../support/objects.ts';

const NODES = Array.from({ length: 50 }, (_, index) => `node-${index}`);

/** A server at version 10 that lets every request for that version time out. Its cache is at `cached`. */
async function readAll(cached) {
  const plain = { all: 0, now: 0, most: 0 };
  const kube = {
    async *list({ namespace }, { fieldSelector, notOlderThan }) {
      if (namespace) return yield { items: [], resourceVersion: '10' };
      if (notOlderThan === '10') throw new Error('no answer');
      const node = fieldSelector.split('=')[1];
      const items = [pod(`on-${node}`, { node })];
      if (notOlderThan) return yield { items: cached < 10 ? [] : items, resourceVersion: String(cached) };
      plain.all++;
      plain.most = Math.max(plain.most, ++plain.now);
      await setImmediate();
      plain.now--;
      yield { items, resourceVersion: '10' };
    },
  };
  const found = await Promise.all(NODES.map((node) => podsOn(kube, node)));
  assert.deepEqual(
    found.map(([one]) => one.node),
    NODES,
  );
  return plain;
}

test('a cache that is behind is not believed, and plain lists go one at a time', async () => {
  assert.deepEqual(await readAll(9), { all: 50, now: 0, most: 1 });
});

test('a server that is only slow is asked for no plain list', async () => {
  assert.equal((await readAll(10)).all, 0);
});

test.run();
