// Changes a cluster's pods, and times how long ebb takes to account for each change.
import { randomUUID } from 'node:crypto';
import { decodeFrame } from '../../../protocol/cluster/frame.ts';
import type { Random } from '../../bench/workloads/random.ts';
import type { MockCluster } from './mock-cluster.ts';

/** A pod passes through these in order, so a frame that shows a later one accounts for the earlier. */
const STAGES = ['pending', 'bound', 'ready', 'terminating', 'gone'];
const stageOf = (fact) =>
  STAGES.indexOf(
    !fact ? 'gone' : fact.terminating ? 'terminating' : fact.ready ? 'ready' : fact.bound ? 'bound' : 'pending',
  );

export class Churn {
  /** Milliseconds from each change until all four selectors had accounted for it. */
  readonly lags: number[] = [];
  readonly #steps;
  #open: { key: string; stage: number; at: number; revision?: number }[] = [];

  constructor(cluster: MockCluster, pods, random: Random) {
    this.#steps = this.#replaceForEver(cluster, [...pods], random);
  }

  /** Those that are still open count with the time that they have waited. */
  get allLags(): number[] {
    return [...this.lags, ...this.#open.map(({ at }) => performance.now() - at)];
  }

  change(): void {
    const [{ metadata }, stage] = this.#steps.next().value;
    this.#open.push({
      key: `${metadata.namespace}/${metadata.name}`,
      stage: STAGES.indexOf(stage),
      at: performance.now(),
    });
  }

  sawUpdate({ frame, revision }): void {
    if (!frame || frame.full) return;
    for (const { key, fact } of decodeFrame(frame.bytes).changes) {
      for (const open of this.#open) if (open.key === key && open.stage <= stageOf(fact)) open.revision ??= revision;
    }
  }

  sawStanding({ revision }): void {
    const isDone = (open) => open.revision <= revision;
    for (const { at } of this.#open.filter(isDone)) this.lags.push(performance.now() - at);
    this.#open = this.#open.filter((open) => !isDone(open));
  }

  /** Five changes replace one pod, on its own node. */
  *#replaceForEver(cluster: MockCluster, pods, random: Random) {
    for (let serial = 0; ; serial++) {
      const index = Math.floor(random.between(0, pods.length));
      const old = pods[index];
      const metadata = { ...old.metadata, name: `${old.metadata.labels.app}-r${serial}`, uid: randomUUID() };
      const next = (pods[index] = { ...old, metadata });
      const status = { phase: 'Pending' };
      yield [
        cluster.put('pods', { ...old, metadata: { ...old.metadata, deletionTimestamp: new Date() } }),
        'terminating',
      ];
      yield [cluster.put('pods', { ...next, spec: { ...next.spec, nodeName: undefined }, status }), 'pending'];
      cluster.remove('pods', old);
      yield [old, 'gone'];
      yield [cluster.put('pods', { ...next, status }), 'bound'];
      yield [cluster.put('pods', next), 'ready'];
    }
  }
}
