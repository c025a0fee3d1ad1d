// What the parts of the executor share for as long as it holds the Lease and trusts its replica.
import type { Reason } from '../../protocol/command.ts';
import { pauseOn } from '../../protocol/pause.ts';
import type { Pool } from '../../workers/pool.ts';
import type { Tasks } from '../../workers/tasks.ts';
import type { KubeClient } from '../kubernetes/client.ts';
import type { Bus } from '../runtime/bus.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import type { Replica } from '../runtime/replica.ts';
import { nodeEditor } from './api.ts';
import { Evictions } from './evictions.ts';
import { Jobs } from './jobs.ts';
import { Recollection, type Topic } from './memory.ts';
import { PauseReader } from './pause-reader.ts';
import { PodIndex } from './pod-index.ts';
import type { Proposals } from './proposals.ts';
import type { Provider } from './provider.ts';
import type { Reporter } from './reporter.ts';
import { Unseen } from './unseen.ts';
import { View } from './view.ts';

export type Surroundings = {
  cluster: string;
  bus: Bus;
  clock: Clock;
  log: Log;
  kube: KubeClient;
  provider: Provider;
  pool: Pool;
  replica: Replica;
  proposals: Proposals;
  reporter: Reporter;
  /** Where the Lease and the ConfigMap are. */
  namespace: string;
  /** Asks for another pass of the loop. */
  wake: () => void;
  signal: AbortSignal;
};

/** Time alone changes answers, so an unchanged cluster is still asked about this often. */
const ASK_ANYWAY_MS = 1000;

/** Nothing here outlives the term: a successor has only the cluster to go by, and so has the next term. */
export class Term {
  readonly io: Surroundings;
  readonly beganAt: number;
  readonly jobs: Jobs;
  readonly unseen: Unseen;
  readonly pauses: PauseReader;
  readonly evictions = new Evictions();
  readonly memory = new Recollection();
  /** Names of the replacements that are being discarded. */
  readonly discarding = new Set<string>();
  /** Names of the replacements that came into use before their command's turn. */
  readonly openedEarly = new Set<string>();
  /** When something last progressed in each pool. */
  readonly progressAt = new Map<string | undefined, number>();
  pods: PodIndex;

  constructor(io: Surroundings) {
    const { clock, log, kube, provider, replica, signal, wake } = (this.io = io);
    this.beganAt = clock.now();
    this.jobs = new Jobs({ clock, log, signal, onEnd: wake });
    this.unseen = new Unseen(clock, nodeEditor(kube), provider, (name) => replica.state.tables.nodes.get(name));
    this.pauses = new PauseReader(io);
    this.pods = new PodIndex(replica.state);
    const stop = replica.onApplied(({ full, changes }) => {
      if (full) this.pods = new PodIndex(replica.state);
      else for (const change of changes) this.pods.apply(change);
      wake();
    });
    signal.addEventListener('abort', stop);
  }

  /** Whether the snapshot may still be acted on. Check it after every `await` that a new step follows. */
  get trusted(): boolean {
    return this.io.replica.fresh && !this.io.signal.aborted;
  }

  /** Changes whenever the simulator's answers might. */
  get stamp(): string {
    const { replica, clock } = this.io;
    return [replica.epoch, replica.revision, this.unseen.version, Math.floor(clock.now() / ASK_ANYWAY_MS)].join();
  }

  /** For the moment of a write, which may have waited behind a call that was never answered. */
  isPaused(pool: string | undefined, reason: Reason): boolean {
    return pauseOn(this.pauses.over(this.io.replica.state.pauses), pool, reason) !== undefined;
  }

  view(): View {
    const { state } = this.io.replica;
    const now = this.io.clock.now();
    const { unseen, discarding } = this;
    const [memory, pauses] = [this.memory.over(state.memory, now), this.pauses.over(state.pauses)];
    return new View({ state, pods: this.pods, unseen, discarding, memory, pauses, now });
  }

  simulate<Name extends 'admit' | 'start' | 'evict' | 'closing' | 'misplaced'>(
    task: Name,
    input: Tasks[Name]['input'],
  ) {
    const { pool, replica, clock } = this.io;
    const recent = { records: this.unseen.records, evicted: this.evictions.recent };
    return pool.run(task, replica.snapshot, { now: clock.now(), mode: 'live', recent }, input);
  }

  backOff(topic: Topic, key: string, message: string, leastMs?: number): void {
    this.memory.add(topic, key, message, this.io.clock.now(), leastMs);
  }
}
