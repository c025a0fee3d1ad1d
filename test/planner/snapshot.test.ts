import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { parseFrame } from '../../protocol/cluster/frame-schema.ts';
import { encodeFrame } from '../../protocol/cluster/frame.ts';
import { ClusterState } from '../../protocol/cluster/state.ts';
import { SnapshotLog, SnapshotReader } from '../../workers/snapshot-log.ts';
import { machine, pool, stateOf, workload } from '../support/objects.ts';
import { anchor, CATALOG } from './support.ts';

const rows = [
  ...stateOf(
    [
      pool(),
      machine('a'),
      anchor('a'),
      workload('web', ['a', 'a', null], { ready: false }),
      workload('old', ['a'], { terminating: true }),
    ],
    CATALOG,
  ).contents(),
];
const frame = (revision, changes) => encodeFrame({ epoch: 'e', revision, full: revision === 0, changes });
const plain = (state) =>
  Object.fromEntries([...state.contents()].map(({ table, key, fact }) => [`${table} ${key}`, JSON.stringify(fact)]));

test('a reader that follows the log at any pace has the state that the changes build', () => {
  const turns = fc.array(fc.record({ written: fc.subarray(rows), deleted: fc.boolean(), read: fc.boolean() }));
  fc.assert(
    fc.property(turns, (all) => {
      const [state, log, reader] = [new ClusterState(), new SnapshotLog('c', frame(0, [])), new SnapshotReader()];
      for (const [turn, { written, deleted, read }] of all.entries()) {
        const changes = deleted ? written.map(({ table, key }) => ({ table, key })) : written;
        for (const change of changes) state.apply(change);
        assert.ok(log.append(frame(turn + 1, changes)));
        if (read) reader.follow(log.shared);
      }
      reader.follow(log.shared);
      assert.deepEqual(plain(reader.state), plain(parsed(state)));
    }),
    { seed: 1 },
  );
});

function parsed(state) {
  const copy = new ClusterState();
  for (const change of parseFrame(frame(0, state.contents())).changes) copy.apply(change);
  for (const [key, pod] of state.pods)
    assert.deepEqual({ optOut: undefined, ...copy.pods.get(key) }, { optOut: undefined, ...pod });
  return copy;
}

test('pods that arrive in different frames share one shape', () => {
  const [first, second] = ['default/web-0', 'default/web-1'].map(
    (key, n) =>
      parseFrame(
        frame(
          n,
          rows.filter((row) => row.key === key),
        ),
      ).changes[0].fact,
  );
  assert.equal(first.shape, second.shape);
});

test('a damaged frame is refused, or is still a whole frame', () => {
  const bytes = Buffer.from(frame(0, rows));
  assert.throws(() => parseFrame(bytes.subarray(0, -1)), Error);
  fc.assert(
    fc.property(fc.nat(bytes.length - 1), fc.nat(255), (at, value) => {
      let changes = [];
      try {
        changes = parseFrame(bytes.with(at, value)).changes;
      } catch {
        return;
      }
      for (const { table, fact } of changes) if (table === 'pods') assert.equal(typeof fact.shape.namespace, 'string');
    }),
    { seed: 2, numRuns: 300 },
  );
});

test.run();
