// How a cluster reaches the workers: its frames, end to end in shared memory, each after its length.
import { randomUUID } from 'node:crypto';
import { decodeFrame, encodeFrame } from '../protocol/cluster/frame.ts';
import { ClusterState } from '../protocol/cluster/state.ts';
import type { SharedSnapshot } from './tasks.ts';

const LENGTH_BYTES = 4;
const LEAST_ROOM_FOR_CHANGES = 1 << 18;

/** Append-only, so a task in progress keeps the view that it was given. */
export class SnapshotLog {
  #shared: SharedSnapshot;

  constructor(cluster: string, fullFrame: Uint8Array) {
    const buffer = new SharedArrayBuffer(LENGTH_BYTES + 2 * fullFrame.length + LEAST_ROOM_FOR_CHANGES);
    this.#shared = { cluster, log: randomUUID(), buffer, length: 0 };
    this.append(fullFrame);
  }

  static of(
    cluster: string,
    state: ClusterState,
    { epoch, revision }: { epoch: string; revision: number } = { epoch: randomUUID(), revision: 0 },
  ): SnapshotLog {
    return new SnapshotLog(cluster, encodeFrame({ epoch, revision, full: true, changes: state.contents() }));
  }

  get shared(): SharedSnapshot {
    return this.#shared;
  }

  /** Returns false once the changes outweigh the snapshot: start a new log from the present state. */
  append(frame: Uint8Array): boolean {
    const { buffer, length } = this.#shared;
    const end = length + LENGTH_BYTES + frame.length;
    if (end > buffer.byteLength) return false;
    new DataView(buffer).setUint32(length, frame.length);
    new Uint8Array(buffer).set(frame, length + LENGTH_BYTES);
    this.#shared = { ...this.#shared, length: end };
    return true;
  }
}

/** A worker's own copy of a cluster, which follows a log. */
export class SnapshotReader {
  state = new ClusterState();
  #log = '';
  #read = 0;

  follow({ log, buffer, length, state }: SharedSnapshot): void {
    if (state) {
      this.state = state;
      return;
    }
    if (log === this.#log && length === this.#read) return;
    if (log !== this.#log || length < this.#read) [this.state, this.#log, this.#read] = [new ClusterState(), log, 0];
    while (this.#read < length) {
      const size = new DataView(buffer).getUint32(this.#read);
      const bytes = Buffer.from(buffer, this.#read + LENGTH_BYTES, size);
      for (const change of decodeFrame(bytes).changes) this.state.apply(change);
      this.#read += LENGTH_BYTES + size;
    }
  }
}
