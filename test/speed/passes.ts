// usage: passes.ts DUMP   One worker judges every node, and again after a hundredth of the pods have been replaced.
import { readDumps } from '../../actors/files/dumps.ts';
import { encodeFrame } from '../../protocol/cluster/frame.ts';
import { createWorker } from '../../workers/entry.ts';
import { SnapshotLog } from '../../workers/snapshot-log.ts';

const { state } = await readDumps(process.argv.slice(2));
const position = { epoch: 'bench', revision: 0 };
const [work, log] = [createWorker(), SnapshotLog.of('bench', state, position)];

function pass(): number {
  const [began, situation] = [performance.now(), { now: Date.now(), mode: 'preview' }];
  work({ task: 'explain', snapshot: log.shared, situation, input: { nodes: [...state.tables.nodes.keys()] } });
  return performance.now() - began;
}

const coldMs = pass();
const changes = [...state.pods.values()]
  .filter((_, index) => index % 100 === 0)
  .flatMap((pod) => [
    { table: 'pods', key: pod.key },
    { table: 'pods', key: `${pod.key}-next`, fact: { ...pod, key: `${pod.key}-next`, uid: `${pod.uid}-next` } },
  ]);
log.append(encodeFrame({ ...position, revision: 1, full: false, changes }));
console.log(JSON.stringify({ coldMs, warmMs: pass() }));
