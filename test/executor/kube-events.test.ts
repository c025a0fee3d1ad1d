import assert from 'node:assert/strict';
import { test } from 'uvu';
import { recordingEvents } from '../../actors/executor/kube-events.ts';
import { Notices } from '../../actors/executor/notices.ts';
import { ApiError } from '../../actors/kubernetes/errors.ts';
import { VirtualClock } from '../support/clock.ts';
import { machine, NOW, pod, pool, stateOf } from '../support/objects.ts';
import { viewOf } from './support.ts';

const MINUTE = 60_000;

/** Records `count` Events at once, and runs for five minutes. */
async function flood(count, note, answer = async () => {}) {
  const [clock, sent, warnings] = [new VirtualClock(NOW), [], []];
  const kube = { create: (_, event) => (sent.push({ ...event, at: clock.now() }), answer()) };
  const log = { debug() {}, warn: (message) => warnings.push(message) };
  const done = recordingEvents({ kube, clock, log }, (record) => {
    for (let index = 0; index < count; index++) record({ about: `node-${index}`, reason: 'Draining', note });
    return clock.sleep(5 * MINUTE);
  });
  await clock.rush(6 * MINUTE);
  await done;
  return { sent, warnings };
}

test('a flood is sent at five a second, less its oldest, and a long note is cut between characters', async () => {
  const { sent } = await flood(2000, '€'.repeat(1000));
  assert.deepEqual([sent.length, sent.at(-1).regarding.name], [500, 'node-1999']);
  assert.equal(sent.at(-1).at - sent[0].at, 499 * 200);
  assert.equal(sent[0].note, '€'.repeat(341));
});

test('without the right to record them, ebb says so once and stops trying', async () => {
  const { sent, warnings } = await flood(50, 'x', () => Promise.reject(new ApiError(403, 'forbidden')));
  assert.deepEqual([sent.length, warnings.length], [1, 1]);
});

test('held nodes are told a few at a time and once in 50 minutes, and only in adopted pools', () => {
  const held = (name, options) => [machine(name, options), pod(`on-${name}`, { node: name })];
  const objects = [pool(), pool('theirs', { adopted: false }), held('a-theirs', { pool: 'theirs' })];
  objects.push(Array.from({ length: 30 }, (_, index) => held(`n${index}`)));
  const notices = new Notices();
  const toldAfter = (minutes) => {
    const events = [];
    notices.reconcile(viewOf(stateOf(objects), { now: NOW + minutes * MINUTE }), (event) => events.push(event));
    return events.filter(({ reason }) => reason === 'RemovalBlocked').length;
  };
  assert.deepEqual([0, 0.5, 1, 2, 49, 50].map(toldAfter), [25, 0, 5, 0, 0, 25]);
});

test.run();
