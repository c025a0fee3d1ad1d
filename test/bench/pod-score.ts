import type { ApiEvent } from '../../deploy/lab/mirror.ts';
import { holds, isDaemon, type Pod } from '../../deploy/lab/objects.ts';

const STRANDED_MS = 10_000;
/** In a smaller workload one eviction alone is a large share. */
const LARGE_WORKLOAD = 8;

/** `unreplaced` and `missing` count evicted pods whose successor does not exist yet, or is not Ready yet. */
type Owner = { ready: number; unreplaced: number; missing: number };

const isLive = (pod: Pod | undefined) => pod !== undefined && !pod.metadata.deletionTimestamp;
const isServing = (pod: Pod | undefined) => isLive(pod) && holds(pod, 'Ready');

/** What a race did to workloads. A pod that is scaled away, or waits because of a scale-up, is no harm done. */
export class PodScore {
  readonly #owners = new Map<string, Owner>();
  readonly #successors = new Set<string>();
  readonly #unboundSince = new Map<string, number>();
  readonly #totals = { evictions: 0, strandedPods: 0, pendingPodSeconds: 0, outages: 0, leastReadyShare: 1 };

  constructor(pods: Pod[]) {
    for (const pod of pods) if (isServing(pod)) this.#ownerOf(pod).ready++;
  }

  get evictions(): number {
    return this.#totals.evictions;
  }

  see({ type, object: pod, previous, at }: ApiEvent<Pod>): void {
    if (isDaemon(pod)) return;
    const [uid, owner, present] = [pod.metadata.uid!, this.#ownerOf(pod), type === 'DELETED' ? undefined : pod];
    if (type === 'ADDED' && !pod.spec.nodeName) this.#unboundSince.set(uid, at);
    if (type === 'ADDED' && owner.unreplaced > 0) {
      owner.unreplaced--;
      this.#successors.add(uid);
    }
    if (pod.spec.nodeName || !present) this.#endWait(uid, at);

    owner.ready += Number(isServing(present)) - Number(isServing(previous));
    const ends = isLive(previous) && !isLive(present);
    if ((ends || isServing(present)) && this.#successors.delete(uid)) owner.missing--;
    // The Eviction API, preemption and pod garbage collection all set this condition. A scale-in does not.
    if (ends && holds(pod, 'DisruptionTarget')) this.#evicted(owner, isServing(previous));
  }

  finish(at: number) {
    for (const uid of this.#unboundSince.keys()) this.#endWait(uid, at);
    return { ...this.#totals, pendingPodSeconds: Math.round(this.#totals.pendingPodSeconds) };
  }

  #evicted(owner: Owner, wasServing: boolean): void {
    const totals = this.#totals;
    totals.evictions++;
    owner.unreplaced++;
    const replicas = owner.ready + ++owner.missing;
    if (wasServing && owner.ready === 0 && replicas > 1) totals.outages++;
    if (replicas >= LARGE_WORKLOAD) totals.leastReadyShare = Math.min(totals.leastReadyShare, owner.ready / replicas);
  }

  #endWait(uid: string, at: number): void {
    const waitedMs = at - (this.#unboundSince.get(uid) ?? at);
    this.#unboundSince.delete(uid);
    this.#totals.pendingPodSeconds += waitedMs / 1000;
    if (waitedMs > STRANDED_MS && this.#successors.has(uid)) this.#totals.strandedPods++;
  }

  #ownerOf({ metadata }: Pod): Owner {
    const key = metadata.ownerReferences?.[0]?.uid ?? metadata.uid!;
    if (!this.#owners.has(key)) this.#owners.set(key, { ready: 0, unreplaced: 0, missing: 0 });
    return this.#owners.get(key)!;
  }
}
