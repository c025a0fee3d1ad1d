import assert from 'node:assert/strict';
import { test } from 'uvu';
import { Gists } from '../../actors/selectors/gist.ts';
import { NO_OPINION, runSelector } from '../../actors/selectors/selector.ts';
import { DO_NOT_DISRUPT } from '../../protocol/names.ts';
import { VirtualClock } from '../support/clock.ts';
import { machine, NOW, pod, pool, stateOf, workload } from '../support/objects.ts';

const many = Array.from({ length: 200 }, () => 'a');
const cluster = ({ b = machine('b'), web = [...many, 'b'], more = [] } = {}) => [
  pool(),
  machine('a'),
  b,
  workload('web', web),
  more,
];

/** One selector among a hundred, whose every look takes a second. */
function selecting() {
  const [clock, stop, looks] = [new VirtualClock(NOW), new AbortController(), []];
  const replica = {
    state: stateOf(cluster()),
    epoch: 'e',
    revision: 0,
    fresh: true,
    onApplied() {},
    changed: () => clock.sleep(1e9),
  };
  const select = async () => (looks.push(clock.now()), await clock.sleep(1000), NO_OPINION);
  void runSelector(
    { from: 'consolidation', select, seat: { rivals: 99, borrow: (work) => work() } },
    { replica, gists: new Gists(replica, clock), opinions: new Map() },
    { cluster: 'c', clock, bus: { publish() {} }, signal: stop.signal },
  );
  const become = (objects) => Object.assign(replica, { state: stateOf(objects), revision: replica.revision + 1 });
  return { clock, looks, become };
}

const CHANGES = {
  'a node that drifts': { b: machine('b', { drifted: true }) },
  'a node that becomes empty': { web: [...many, 'a'] },
  'a new node': { more: machine('c') },
  'a pod that opts out': {
    more: pod('held', { node: 'b', cpu: '1m', memory: '1Ki', annotations: { [DO_NOT_DISRUPT]: 'true' } }),
  },
  'a load that falls by 2%': { web: [...many.slice(4), 'b'] },
};

for (const [name, change] of Object.entries(CHANGES)) {
  test(`pods that come and go cause no look, but ${name} does at once`, async () => {
    const { clock, looks, become } = selecting();
    for (const web of [
      [...many, 'b', 'b'],
      [...many.slice(1), 'b', 'b'],
    ]) {
      await clock.advance(5000);
      become(cluster({ web }));
    }
    await clock.advance(5000);
    assert.equal(looks.length, 1);
    become(cluster(change));
    await clock.advance(1500);
    assert.equal(looks.length, 2);
  });
}

test('a cluster whose gist never changes is still looked at, in its share of the time', async () => {
  const { clock, looks } = selecting();
  await clock.advance(15 * 60_000);
  assert.ok(looks.length >= 2 && looks.length <= 4, `${looks.length} looks`);
});

test.run();
