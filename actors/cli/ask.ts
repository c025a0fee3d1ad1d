// What `plan` and `explain` share: read a cluster, put one question to the workers, and time both.
import { ONLY, type ClusterState } from '../../protocol/cluster/state.ts';
import { BadInput } from '../../protocol/errors.ts';
import type { Pool } from '../../workers/pool.ts';
import type { SharedSnapshot, Situation } from '../../workers/tasks.ts';
import type { ReadCluster } from '../files/dumps.ts';
import { plural } from '../files/words.ts';
import type { ClusterFlags, PlanFlags } from './flags.ts';
import { showProgress } from './progress.ts';
import { note } from './terminal.ts';

type Question<Answer> = (
  pool: Pool,
  snapshot: SharedSnapshot,
  situation: Situation,
  state: ClusterState,
) => Promise<Answer>;

/** `context` names a live cluster. */
type Read = ReadCluster & { context?: string };
export type Answered<Answer> = Read & { answer: Answer; timing: { readMs: number; planMs: number } };

/** A cluster with fewer objects is planned sooner than threads can start. */
const OBJECTS_WORTH_THREADS = 400;

/** A `brief` question takes a second or so at most. */
export async function ask<Answer>(
  paths: string[],
  flags: PlanFlags,
  question: Question<Answer>,
  { brief = false } = {},
): Promise<Answered<Answer>> {
  if (paths.length > 0 && flags.context !== undefined) {
    throw new BadInput('--context names a live cluster, and a path names a dump. Give one or the other.');
  }
  let [objects, busyWith] = [0, ''];
  let threads: Promise<Pool | undefined> | undefined;
  const onObject = () => {
    // They start while the rest is read.
    if (++objects === OBJECTS_WORTH_THREADS) threads = startThreads(flags.workers, brief);
  };
  const hideProgress = showProgress(() => busyWith || `Reading: ${plural(objects, 'object')}`);
  try {
    const started = performance.now();
    const cluster = await read(paths, flags, onObject);
    const readAt = performance.now();
    busyWith = `Simulating ${plural(cluster.counts.nodes, 'node')} and ${plural(cluster.counts.pods, 'pod')}`;
    const { pool, snapshot } = await handOver(cluster.state, await threads);
    const answer = await question(pool, snapshot, { now: flags.now ?? Date.now(), mode: 'preview' }, cluster.state);
    const timing = { readMs: Math.round(readAt - started), planMs: Math.round(performance.now() - readAt) };
    return { ...cluster, answer, timing };
  } finally {
    hideProgress();
    await (await threads)?.close();
  }
}

/** None for brief work that would have only one: to send it the cluster would add half again. */
async function startThreads(asked: number | undefined, brief: boolean): Promise<Pool | undefined> {
  const { createPool, defaultThreads } = await import('../../workers/pool.ts');
  const threads = asked ?? defaultThreads({ brief });
  return brief && threads === 1 ? undefined : createPool(threads);
}

async function handOver(state: ClusterState, pool: Pool | undefined) {
  if (!pool) return (await import('../../workers/inline.ts')).inline(state);
  const { SnapshotLog } = await import('../../workers/snapshot-log.ts');
  return { pool, snapshot: SnapshotLog.of('preview', state).shared };
}

async function read(paths: string[], flags: PlanFlags, onObject: () => void): Promise<Read> {
  const [{ loadConfig }, { loadCatalog }, { policyOf }] = await Promise.all([
    import('../files/config.ts'),
    import('../files/catalog.ts'),
    import('../../protocol/config.ts'),
  ]);
  // The small files first, so that a mistake in one is not found only after a long read.
  const config = await loadConfig(flags.config);
  const catalog = await loadCatalog(flags.catalog ?? config.catalog);
  const cluster: Read =
    paths.length > 0
      ? await (await import('../files/dumps.ts')).readDumps(paths, onObject)
      : await readLive(flags, config.namespace, onObject);
  const name = flags.cluster ?? cluster.context;
  if (name === undefined && (config.stages || config.overrides?.some(({ clusters }) => clusters)))
    note('A dump has no name, so stages and overrides by cluster are left out. Add --cluster NAME.');
  cluster.state.apply({ table: 'catalog', key: ONLY, fact: catalog });
  cluster.state.apply({ table: 'policy', key: ONLY, fact: policyOf(config, name) });
  return cluster;
}

async function readLive(flags: ClusterFlags, namespace: string, onObject: () => void): Promise<Read> {
  const [{ connect }, { listEveryKind }, { Reducer }, { orderedState }] = await Promise.all([
    import('../kubernetes/client.ts'),
    import('../kubernetes/sources.ts'),
    import('../../protocol/reduce/reducer.ts'),
    import('../files/inventory.ts'),
  ]);
  const [kube, reducer] = [connect(flags), new Reducer()];
  const changes = await listEveryKind(kube, namespace, (kind, object) => {
    onObject();
    return reducer.reduce(kind, object);
  }).finally(() => kube.close());
  const state = orderedState(changes);
  const pods = changes.filter(({ table }) => table === 'pods').length;
  return { state, counts: { nodes: state.tables.nodes.size, pods }, gaps: [], context: kube.cluster };
}
