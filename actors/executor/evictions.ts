// Follows each evicted pod until its successor is bound: for pacing, for the simulator, and to judge the forecast.
import type { PdbFact, PodFact } from '../../protocol/cluster/facts.ts';
import type { Occasion } from '../../protocol/policy/settings.ts';
import { append } from '../../workers/rules/label-index.ts';
import { pdbName } from '../../workers/rules/vetoes.ts';
import type { Recent } from '../../workers/tasks.ts';
import { PATIENCE } from './limits.ts';
import type { Pace } from './pacing.ts';
import type { View } from './view.ts';

/** A PDB's status can leave a value and return to it within one frame, and then never seems to change. */
const PDB_ECHO_MS = 3000;
/** A successor that the scheduler has not bound by now has found no room. */
const UNSCHEDULABLE_MS = 3000;

type Eviction = {
  pod: PodFact;
  workload: string;
  reason: Occasion;
  forecast: string | undefined;
  at: number;
  /** When the snapshot last showed the pod. */
  shownAt: number;
  /** When the call failed in a way that leaves open whether it worked. */
  failedAt?: number;
  successor?: { key: string; uid: string; seenAt: number };
};

export type Landings = { hits: number; misses: number; cameBack: PodFact[] };

export class Evictions {
  readonly #byUid = new Map<string, Eviction>();
  /** For each workload with an eviction open, the pods that cannot be a successor. */
  readonly #known = new Map<string, Set<string>>();
  #charges: { pdb: PdbFact; at: number }[] = [];

  add(pod: PodFact, reason: Occasion, forecast: string | undefined, view: View): void {
    const workload = view.pods.workloadOf(pod);
    if (!this.#known.has(workload))
      this.#known.set(workload, new Set(view.pods.podsOf(workload).map(({ uid }) => uid)));
    this.#byUid.set(pod.uid, { pod, workload, reason, forecast, at: view.now, shownAt: view.now });
    for (const pdb of view.pdbsOf(pod.shape)) this.#charges.push({ pdb, at: view.now });
  }

  /** The PDB stays charged, so a refused eviction is not tried again until its status changes or a while has passed. */
  refused(pod: PodFact): void {
    this.#byUid.delete(pod.uid);
  }

  failed(pod: PodFact, now: number): void {
    const eviction = this.#byUid.get(pod.uid);
    if (eviction) eviction.failedAt = now;
  }

  /** A direct read, begun at `readAt`, found these pods running. */
  survived(pods: PodFact[], readAt: number): void {
    for (const { uid } of pods) if ((this.#byUid.get(uid)?.failedAt ?? Infinity) < readAt) this.#byUid.delete(uid);
  }

  readonly isEvicted = (pod: PodFact) => this.#byUid.has(pod.uid);

  anyFrom(nodes: string[]): boolean {
    return [...this.#byUid.values()].some(({ pod }) => nodes.includes(pod.node));
  }

  get open(): number {
    return this.#byUid.size;
  }

  get recent(): Recent['evicted'] {
    return this.#owed().map(({ pod: { key, uid, shape } }) => ({ key, uid, shape }));
  }

  pace({ pods, pdbsOf, state, now }: View): Pace {
    // Facts are never changed in place, so the same object means the same status.
    const isCurrent = (pdb: PdbFact) => state.tables.pdbs.get(pdbName(pdb)) === pdb;
    this.#charges = this.#charges.filter(({ pdb, at }) => isCurrent(pdb) && now - at < PDB_ECHO_MS);
    const owed = tally(this.#owed().map(({ workload }) => workload));
    const unshown = tally(this.#charges.map(({ pdb }) => pdb));
    return { pods, pdbsOf, isEvicted: this.isEvicted, owed, unshown };
  }

  /** Pairs evictions with the pods that have appeared since, and closes those whose successor is bound. */
  follow(view: View): Landings {
    const landings: Landings = { hits: 0, misses: 0, cameBack: [] };
    const byWorkload = new Map<string, Eviction[]>();
    for (const eviction of this.#byUid.values()) append(byWorkload, eviction.workload, eviction);
    for (const workload of this.#known.keys()) if (!byWorkload.has(workload)) this.#known.delete(workload);
    const lastForeignLaunch = view.machines.reduce(
      (last, { claim, initialized }) =>
        claim && !claim.command && !initialized ? Math.max(last, claim.createdAt) : last,
      -Infinity,
    );
    for (const [workload, evictions] of byWorkload) {
      this.#pair(workload, evictions, view);
      for (const eviction of evictions) this.#judge(eviction, evictions, lastForeignLaunch, view, landings);
    }
    return landings;
  }

  #owed(): Eviction[] {
    return [...this.#byUid.values()].filter(({ successor }) => !successor);
  }

  #pair(workload: string, evictions: Eviction[], { pods, state, now }: View): void {
    const known = this.#known.get(workload)!;
    for (const { key, uid } of pods.podsOf(workload)) {
      if (known.has(uid)) continue;
      known.add(uid);
      // A pod that appears while the old one still seems to run is a scale-up, not its successor.
      const eviction = evictions.find(({ pod, successor }) => {
        const old = state.pods.get(pod.key);
        return !successor && (old?.uid !== pod.uid || old.terminating);
      });
      if (eviction) eviction.successor = { key, uid, seenAt: now };
    }
  }

  #judge(eviction: Eviction, peers: Eviction[], lastForeignLaunch: number, view: View, landings: Landings): void {
    const { pod, successor } = eviction;
    const { state, now } = view;
    const close = () => this.#byUid.delete(pod.uid);
    if (!successor) {
      if (state.pods.get(pod.key)?.uid === pod.uid) eviction.shownAt = now;
      else if (now - eviction.shownAt >= PATIENCE.successorMs) close();
      return;
    }
    const next = state.pods.get(successor.key);
    if (next?.uid !== successor.uid || now - successor.seenAt >= PATIENCE.startingMs) return void close();
    if (next.bound) {
      // Replicas are interchangeable, so any open forecast for the workload will do.
      const landed = view.machine(next.node);
      const match = [eviction, ...peers].find(
        (peer) => this.isEvicted(peer.pod) && peer.forecast && [next.node, landed?.claim?.name].includes(peer.forecast),
      );
      if (match) landings.hits++;
      else if (eviction.forecast) landings.misses++;
      if (match) match.forecast = eviction.forecast;
      return void close();
    }
    // Creation times are in whole seconds.
    const launchedSince = lastForeignLaunch > eviction.at - 1000;
    if (eviction.reason === 'underutilized' && launchedSince && now - successor.seenAt >= UNSCHEDULABLE_MS) {
      landings.cameBack.push(pod);
    }
  }
}

function tally<Key>(keys: Key[]): (key: Key) => number {
  const counts = new Map<Key, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return (key) => counts.get(key) ?? 0;
}
