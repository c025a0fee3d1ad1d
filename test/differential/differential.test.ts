import assert from 'node:assert/strict';
import { suite } from 'uvu';
import { compare, Tally } from './compare.ts';
import { generate } from './generate.ts';
import { RealScheduler } from './real-scheduler.ts';

const test = suite('a seeded sample against kube-scheduler');
const [real, tally, differences] = [new RealScheduler(), new Tally(), []];

test.before(async () => {
  await real.start();
  for (const seed of [1, 2, 3, 4]) {
    const found = await compare(real, generate(seed, 40), tally);
    differences.push(...found.map((difference) => ({ seed, ...difference })));
  }
});
test.after(() => real.stop());

test('ebb agrees on whether each pod fits each node', () => {
  assert.deepEqual(
    differences.filter(({ about }) => about === 'fit'),
    [],
  );
});

test('the sample meets every filter, and about half of it is refusals', () => {
  for (const [filter, refusals] of Object.entries(tally.refusalsByFilter)) assert.ok(refusals > 0, filter);
  assert.ok(tally.questions > 1000 && Math.abs(tally.refusals / tally.questions - 0.5) < 0.15, JSON.stringify(tally));
});

test('the scheduler picks a node that ebb scores highest', () => {
  assert.ok(tally.choices > 80 && tally.choicesForeseen >= 0.95 * tally.choices, JSON.stringify(differences));
});

test.run();
