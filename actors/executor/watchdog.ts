// What the executor has learnt about each node of a command since its phase began. None of it is worth storing.
import type { PodFact } from '../../protocol/cluster/facts.ts';
import { needsEviction } from '../../workers/rules/vetoes.ts';
import { holdsNode } from './api.ts';
import { PATIENCE } from './limits.ts';
import type { Observed } from './removal.ts';
import type { Removal, View } from './view.ts';

/** How long a successor has to see movement in a drain that began before its term. */
const HANDOVER_GRACE_MS = 15_000;
/** Pods bound just before the taint may come on top of those first found. More than that are coming back. */
const MOST_LATECOMERS = 3;

export class Watch {
  readonly removal: Removal;
  inspectedAt: number | undefined;
  evictedAt: number;
  activeAt: number;
  /** When the snapshot last showed no veto on its pods. */
  clearAt = -Infinity;
  /** From a direct read, which knows better than the snapshot. */
  veto: string | undefined;
  /** Its pods will fit once other commands' replacements are up. */
  parked = false;
  /** The snapshot has shown its taint, and that no earlier one took the same place in the budget. */
  placed = false;
  #stuck: { since: number; confirmedAt: number; message: string } | undefined;
  #evictionsLeft: number | undefined;
  /** When the node was last seen Ready, or else first seen. */
  #readyAt: number;

  constructor(removal: Removal, now: number) {
    [this.removal, this.#readyAt] = [removal, now];
    const { since } = removal.record;
    this.activeAt = Math.max(since, now - PATIENCE.stalledMs + HANDOVER_GRACE_MS);
    this.evictedAt = Math.max(since, now - PATIENCE.slowMs + HANDOVER_GRACE_MS);
  }

  get stuck(): Observed['stuck'] {
    return this.#stuck && { forMs: this.#stuck.confirmedAt - this.#stuck.since, message: this.#stuck.message };
  }

  /** Those of its pods that it must outlive. */
  holding({ node, record }: Removal, pods: PodFact[], now: number): PodFact[] {
    if (node.ready) this.#readyAt = now;
    const isLost = !node.ready && (record.phase === 'deleting' || now - this.#readyAt >= PATIENCE.unreachableMs);
    return pods.filter(isLost ? needsEviction : holdsNode);
  }

  judged(stuck: string | undefined, now: number): void {
    this.#stuck =
      stuck === undefined ? undefined : { since: this.#stuck?.since ?? now, confirmedAt: now, message: stuck };
  }

  inspected(pods: PodFact[], at: number): void {
    this.inspectedAt = at;
    this.#evictionsLeft ??= pods.filter(needsEviction).length + MOST_LATECOMERS;
  }

  evicted(now: number): void {
    this.evictedAt = this.activeAt = now;
    if (--this.#evictionsLeft! <= 0) this.veto = 'pods keep landing on it in spite of its taint';
  }
}

/** A watch for each node in its present phase. */
export class Watchdog {
  #watches = new Map<string, Watch>();

  of({ node, record }: Removal): Watch | undefined {
    const watch = this.#watches.get(node.uid);
    return watch?.removal.record.id === record.id && watch.removal.record.phase === record.phase ? watch : undefined;
  }

  /** Returns the nodes that have gone since the last call. */
  follow({ removals, state, now }: View): Removal[] {
    const before = [...this.#watches.values()].map(({ removal }) => removal);
    this.#watches = new Map(removals.map((removal) => [removal.node.uid, this.of(removal) ?? new Watch(removal, now)]));
    return before.filter(({ node }) => state.tables.nodes.get(node.name)?.uid !== node.uid);
  }
}

/** Whether one of these pods is stopping, or waits its turn in a workload that has a pod stopping or starting. */
export function isMoving(pods: PodFact[], { pods: index, now }: View, known: Map<string, boolean>): boolean {
  const inMotion = ({ terminating, ready, createdAt }: PodFact) =>
    terminating || (!ready && now - createdAt < PATIENCE.startingMs);
  return pods.some((pod) => {
    const workload = index.workloadOf(pod);
    if (!known.has(workload)) known.set(workload, index.podsOf(workload).some(inMotion));
    return pod.terminating || known.get(workload);
  });
}
