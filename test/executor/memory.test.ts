import assert from 'node:assert/strict';
import { test } from 'uvu';
import { backoff, remember, saveMemory } from '../../actors/executor/memory.ts';
import { EMPTY_MEMORY } from '../../protocol/cluster/state.ts';
import { NOW } from '../support/objects.ts';

test('a backoff doubles with each repeat, but not for failures during it', () => {
  let [memory, now] = [EMPTY_MEMORY, NOW];
  const lengths = Array.from({ length: 10 }, () => {
    memory = remember(remember(memory, 'givenBack', 'uid', 'stuck', now), 'givenBack', 'uid', 'again', now + 1);
    assert.equal(backoff(memory, 'givenBack', 'uid', now), 'stuck');
    const length = memory.givenBack.uid.until - now;
    now += length;
    assert.equal(backoff(memory, 'givenBack', 'uid', now), undefined);
    return length / 1000;
  });
  assert.deepEqual(lengths, [15, 30, 60, 120, 240, 480, 960, 1920, 3600, 3600]);
});

test('the memory stays bounded, and keeps the latest', () => {
  let memory = EMPTY_MEMORY;
  for (let index = 0; index < 400; index++)
    memory = remember(memory, 'soldOut', `${index}`, 'x'.repeat(9999), NOW + index);
  assert.ok(JSON.stringify(memory).length < 2 ** 20 / 8);
  assert.deepEqual(['0' in memory.soldOut, '399' in memory.soldOut], [false, true]);
});

test('saving adds to what is stored, and never overwrites what it cannot read', async () => {
  const save = async (stored) => {
    const written = [];
    const kube = {
      get: async () => ({ metadata: { resourceVersion: '3' }, data: { memory: stored } }),
      patch: async (_target, { metadata, data }) =>
        written.push([metadata, Object.keys(JSON.parse(data.memory).soldOut).sort()]),
    };
    return [await saveMemory(kube, 'kube-system', remember(EMPTY_MEMORY, 'soldOut', 'new', '', NOW), NOW), written];
  };
  const earlier = remember(EMPTY_MEMORY, 'soldOut', 'earlier', '', NOW);
  assert.deepEqual(await save(JSON.stringify(earlier)), [true, [[{ resourceVersion: '3' }, ['earlier', 'new']]]]);
  assert.deepEqual(await save(JSON.stringify({ ...earlier, version: 2 })), [false, []]);
  assert.deepEqual(await save('{'), [false, []]);
});

test.run();
