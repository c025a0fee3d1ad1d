import assert from 'node:assert/strict';
import { test } from 'uvu';
import { generate } from './generate.ts';
import { shrink } from './shrink.ts';

const { objects } = generate(1, 5);

test('a case shrinks to the objects and fields that the fault needs', async () => {
  const fails = async (some) =>
    some.some(({ metadata, status }) => metadata?.name === 'node-2' && status?.capacity?.cpu);
  const { apiVersion, kind, metadata, status } = objects.find((each) => each.metadata.name === 'node-2');
  const { labels: _, ...identity } = metadata;
  assert.deepEqual(await shrink(objects, fails), [
    { apiVersion, kind, metadata: identity, status: { capacity: { cpu: status.capacity.cpu } } },
  ]);
});

test('shrinking gives up after so many trials, with the case intact', async () => {
  let trials = 0;
  const neverFails = async () => ++trials < 0;
  assert.deepEqual(await shrink(objects, neverFails, 10), objects);
  assert.equal(trials, 10);
});

test.run();
