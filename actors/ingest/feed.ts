// One ingest's stream of snapshot updates: a full frame, then changes, and a heartbeat when there are none.
import { randomUUID } from 'node:crypto';
import { encodeFrame } from '../../protocol/cluster/frame.ts';
import type { Change } from '../../protocol/cluster/state.ts';
import { subjects } from '../../protocol/subjects.ts';
import type { Bus } from '../runtime/bus.ts';
import type { Clock } from '../runtime/clock.ts';

export class Feed {
  readonly #epoch = randomUUID();
  readonly #cluster: string;
  readonly #bus: Bus;
  readonly #clock: Clock;
  #restUntil = -Infinity;
  revision = 0;

  constructor(cluster: string, bus: Bus, clock: Clock) {
    [this.#cluster, this.#bus, this.#clock] = [cluster, bus, clock];
  }

  sendChanges(changes: Change[], doubt?: string): void {
    if (changes.length === 0) return this.#send(doubt);
    this.revision++;
    this.#send(doubt, { full: false, changes });
  }

  /** However often they are asked for, full frames take at most a tenth of the time. */
  get maySendAll(): boolean {
    return this.#clock.now() >= this.#restUntil;
  }

  /** Repeats the present revision, so a replica that is current need not decode it. */
  sendAll(contents: Iterable<Change>, doubt?: string): void {
    const startedAt = this.#clock.now();
    this.#send(doubt, { full: true, changes: contents });
    this.#restUntil = startedAt + 10 * (this.#clock.now() - startedAt);
  }

  #send(doubt: string | undefined, content?: { full: boolean; changes: Iterable<Change> }): void {
    const [epoch, revision] = [this.#epoch, this.revision];
    this.#bus.publish(subjects.snapshot(this.#cluster), {
      cluster: this.#cluster,
      epoch,
      revision,
      frame: content ? { full: content.full, bytes: encodeFrame({ epoch, revision, ...content }) } : null,
      doubt: doubt ?? null,
      sentAt: this.#clock.now(),
    });
  }
}
