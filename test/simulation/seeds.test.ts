import assert from 'node:assert/strict';
import { test } from 'uvu';
import { runSeed } from './seed.ts';

test('a sample of seeds breaks no guarantee', async () => {
  let removed = 0;
  for (let seed = 1; seed <= 55; seed++) {
    const { simulation, violation } = await runSeed(seed);
    assert.equal(violation, undefined, `${violation}\nReplay it with: npm run simulate -- --seed ${seed}`);
    removed += simulation.heard.progress.filter(({ outcome }) => outcome === 'removed').length;
  }
  assert.ok(removed > 40, 'a fleet that does nothing breaks no guarantee either');
});

test('seeds that once broke a guarantee hold', async () => {
  for (const seed of [2086, 3636, 5434, 5535, 5941, 6620, 7208])
    assert.equal((await runSeed(seed)).violation, undefined, `seed ${seed}`);
});

test('a node that has gone while its watch lags is not reported as kept', async () => {
  const { simulation } = await runSeed(7593);
  assert.deepEqual(
    simulation.heard.progress.flatMap(({ outcome }) => outcome ?? []),
    ['removed'],
  );
});

test('a seed replays exactly, whatever ran before it', async () => {
  const traces = [];
  for (const seed of [31, 32, 33, 33, 32, 31]) traces.push((await runSeed(seed)).simulation.trace);
  assert.deepEqual(traces, traces.toReversed());
  assert.notDeepEqual(traces[0], traces[1]);
});

test.run();
