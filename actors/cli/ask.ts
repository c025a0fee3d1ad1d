// What `plan` and `explain` share: read a cluster, put one question to the workers, and time both.
import { ONLY, type ClusterState } from '../../protocol/cluster/state.ts';
import { BadInput } from '../../protocol/errors.ts';
import { createPool, type Pool } from '../../workers/pool.ts';
import type { SharedSnapshot, Situation } from '../../workers/tasks.ts';
import type { ReadCluster } from '../files/dumps.ts';
import type { ClusterFlags, PlanFlags } from './flags.ts';

type Question<Answer> = (
  pool: Pool,
  snapshot: SharedSnapshot,
  situation: Situation,
  state: ClusterState,
) => Promise<Answer>;

export type Answered<Answer> = ReadCluster & { answer: Answer; timing: { readMs: number; planMs: number } };

export async function ask<Answer>(
  paths: string[],
  flags: PlanFlags,
  question: Question<Answer>,
): Promise<Answered<Answer>> {
  if (paths.length > 0 && flags.context !== undefined) {
    throw new BadInput('--context names a live cluster, and a path names a dump. Give one or the other.');
  }
  // First of all, so that the threads start while the readers load and the cluster is read.
  const pool = createPool(flags.workers);
  try {
    const started = performance.now();
    const [cluster, { SnapshotLog }] = await Promise.all([read(paths, flags), import('../../workers/snapshot-log.ts')]);
    const readAt = performance.now();
    const snapshot = SnapshotLog.of('preview', cluster.state).shared;
    const answer = await question(pool, snapshot, { now: flags.now ?? Date.now(), mode: 'preview' }, cluster.state);
    const timing = { readMs: Math.round(readAt - started), planMs: Math.round(performance.now() - readAt) };
    return { ...cluster, answer, timing };
  } finally {
    await pool.close();
  }
}

async function read(paths: string[], flags: PlanFlags): Promise<ReadCluster> {
  const [{ loadConfig }, { loadCatalog }, { policyOf }] = await Promise.all([
    import('../files/config.ts'),
    import('../files/catalog.ts'),
    import('../../protocol/config.ts'),
  ]);
  // The small files first, so that a mistake in one is not found only after a long read.
  const config = await loadConfig(flags.config);
  const catalog = await loadCatalog(flags.catalog ?? config.catalog);
  const cluster =
    paths.length > 0
      ? await (await import('../files/dumps.ts')).readDumps(paths)
      : await readLive(flags, config.namespace);
  cluster.state.apply({ table: 'catalog', key: ONLY, fact: catalog });
  cluster.state.apply({ table: 'policy', key: ONLY, fact: policyOf(config) });
  return cluster;
}

async function readLive(flags: ClusterFlags, namespace: string): Promise<ReadCluster> {
  const [{ connect }, { listEveryKind }, { Reducer }, { orderedState }] = await Promise.all([
    import('../kubernetes/client.ts'),
    import('../kubernetes/sources.ts'),
    import('../../protocol/reduce/reducer.ts'),
    import('../files/inventory.ts'),
  ]);
  const [kube, reducer] = [connect(flags), new Reducer()];
  const changes = await listEveryKind(kube, namespace, (kind, object) => reducer.reduce(kind, object)).finally(() =>
    kube.close(),
  );
  const state = orderedState(changes);
  const pods = changes.filter(({ table }) => table === 'pods').length;
  return { state, counts: { nodes: state.tables.nodes.size, pods }, gaps: [] };
}
