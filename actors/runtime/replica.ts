// A copy of one cluster, kept current from its ingest's frames. Whose frames count is the bus's `seal` option.
import { EventEmitter, once } from 'node:events';
import { parseFrame } from '../../protocol/cluster/frame-schema.ts';
import { ClusterState, type Change } from '../../protocol/cluster/state.ts';
import { HEARTBEAT_MS, subjects, type SnapshotUpdate } from '../../protocol/subjects.ts';
import { SnapshotLog } from '../../workers/snapshot-log.ts';
import type { SharedSnapshot } from '../../workers/tasks.ts';
import type { Bus } from './bus.ts';
import type { Clock } from './clock.ts';

const STALE_MS = 5 * HEARTBEAT_MS;
const ASK_AGAIN_MS = 2 * HEARTBEAT_MS;
/** A quiet cluster of a large fleet seldom needs a worker, and its log is a third of what it takes in memory. */
const LOG_UNUSED_MS = 20_000;
const NOT_YET = 'the cluster has not been read yet';

export type ReplicaOptions = { cluster: string; bus: Bus; clock: Clock; signal: AbortSignal };
export type Applied = { full: boolean; changes: Change[] };

/** Follows the cluster from its construction until `signal` aborts. */
export class Replica {
  /** A full frame puts a new object here, so do not keep it across an `await`. */
  state = new ClusterState();
  /** Empty until the first full frame. */
  epoch = '';
  revision = 0;

  readonly #options: ReplicaOptions;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #log?: SnapshotLog;
  #logUsedAt = -Infinity;
  #doubt: string | null = NOT_YET;
  #heardAt = -Infinity;
  #askedAt = -Infinity;

  constructor(options: ReplicaOptions) {
    this.#options = options;
    void this.#follow();
  }

  /** Why the state must not be acted on; `undefined` if it may be. */
  get doubt(): string | undefined {
    if (!this.#options.bus.connected) return 'NATS is unreachable';
    if (this.epoch && this.#silentMs() > STALE_MS) return 'the ingest has gone silent, or its clock is behind';
    return this.#doubt ?? undefined;
  }

  get fresh(): boolean {
    return this.doubt === undefined;
  }

  /** The present state, for the pool. */
  get snapshot(): SharedSnapshot {
    this.#logUsedAt = this.#options.clock.now();
    return (this.#log ??= SnapshotLog.of(this.#options.cluster, this.state, this)).shared;
  }

  /** Resolves at the next frame or change of doubt, or once `signal` aborts. Mere silence wakes nobody. */
  async changed(signal = this.#options.signal): Promise<void> {
    await once(this.#events, 'changed', { signal }).catch(() => {});
  }

  /** Calls `listener` just after each frame is applied. Returns the function that stops it. */
  onApplied(listener: (applied: Applied) => void): () => void {
    this.#events.on('applied', listener);
    return () => void this.#events.off('applied', listener);
  }

  async #follow(): Promise<void> {
    const { cluster, bus, signal } = this.#options;
    const updates = bus.subscribe(subjects.snapshot(cluster), { signal });
    this.#askForAll();
    for await (const update of updates) {
      const [doubt, epoch, revision] = [this.doubt, this.epoch, this.revision];
      this.#receive(update);
      if (doubt !== this.doubt || epoch !== this.epoch || revision !== this.revision) this.#events.emit('changed');
    }
  }

  #receive(update: SnapshotUpdate): void {
    const { epoch, revision, frame, doubt, sentAt } = update;
    const sameRun = epoch === this.epoch;
    if (sameRun ? revision < this.revision || sentAt < this.#heardAt : !this.#prefers(update)) return;

    const current = sameRun && revision === this.revision;
    const follows = frame && (frame.full || (sameRun && revision === this.revision + 1));
    if (current || (follows && this.#apply(update, frame.bytes))) {
      this.#doubt = doubt;
      // By the sender's clock too, so that mail which was held up or replayed does not pass for news.
      this.#heardAt = Math.min(sentAt, this.#options.clock.now());
    } else {
      this.#doubt = doubt ?? (this.epoch ? 'some changes were missed' : NOT_YET);
      this.#askForAll();
    }
  }

  /** Two ingests may serve one cluster. Keep to the present one for as long as the other is no better. */
  #prefers({ doubt, sentAt }: SnapshotUpdate): boolean {
    if (sentAt < this.#heardAt) return false;
    return this.#silentMs() > 2 * HEARTBEAT_MS || (this.#doubt !== null && doubt === null);
  }

  #apply(update: SnapshotUpdate, bytes: Uint8Array): boolean {
    const frame = this.#parse(update, bytes);
    if (!frame) return false;
    const { cluster, clock } = this.#options;
    if (frame.full) {
      [this.state, this.#log, this.#logUsedAt] = [new ClusterState(), new SnapshotLog(cluster, bytes), clock.now()];
    } else if (clock.now() - this.#logUsedAt > LOG_UNUSED_MS || !this.#log?.append(bytes)) {
      // It is rebuilt when it is next needed.
      this.#log = undefined;
    }
    for (const change of frame.changes) this.state.apply(change);
    [this.epoch, this.revision] = [frame.epoch, frame.revision];
    this.#events.emit('applied', frame);
    return true;
  }

  #parse(update: SnapshotUpdate, bytes: Uint8Array) {
    try {
      const frame = parseFrame(bytes);
      if (frame.epoch === update.epoch && frame.revision === update.revision && frame.full === update.frame?.full) {
        return frame;
      }
    } catch {
      // Counted below.
    }
    this.#options.bus.dropped.malformed++;
    return undefined;
  }

  #askForAll(): void {
    const { cluster, bus, clock } = this.#options;
    if (clock.now() - this.#askedAt < ASK_AGAIN_MS) return;
    this.#askedAt = clock.now();
    bus.publish(subjects.snapshotWanted(cluster), {});
  }

  #silentMs(): number {
    return this.#options.clock.now() - this.#heardAt;
  }
}
