// A role's actors, one for each cluster. Each starts, fails, restarts and stops without touching the others.
import { hostname } from 'node:os';
import { Failure } from '../../protocol/errors.ts';
import { stamp, type Health, type Role } from '../../protocol/events.ts';
import { EVERY_CLUSTER, REPORT_MS, subjects } from '../../protocol/subjects.ts';
import type { Bus } from './bus.ts';
import type { Clock } from './clock.ts';
import { every } from './every.ts';
import { keepAlive } from './keep-alive.ts';
import type { Log } from './log.ts';
import { scoped } from './scope.ts';

const FORGET_MS = 60_000;
const MOST_DISCOVERED = 2000;

type Surroundings = { bus: Bus; clock: Clock; log: Log };
export type ActorOptions = Surroundings & {
  cluster: string;
  signal: AbortSignal;
  /** Says what is wrong, or with `undefined` that nothing is. */
  onProblem: (problem: string | undefined) => void;
};
export type Actor = (options: ActorOptions) => Promise<void>;

export class Clusters {
  readonly #role: Role;
  readonly #actor: Actor;
  readonly #surroundings: Surroundings;
  readonly #running = new Map<string, { stop: AbortController; ended: Promise<void> }>();

  constructor(role: Role, actor: Actor, surroundings: Surroundings) {
    [this.#role, this.#actor, this.#surroundings] = [role, actor, surroundings];
  }

  start(cluster: string): void {
    if (this.#running.has(cluster)) return;
    const stop = new AbortController();
    const ended = this.#serve(cluster, stop.signal).finally(() => this.#running.delete(cluster));
    this.#running.set(cluster, { stop, ended });
  }

  /** Resolves once the actor has cleaned up. */
  async stop(cluster: string): Promise<void> {
    const running = this.#running.get(cluster);
    running?.stop.abort();
    await running?.ended;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((cluster) => this.stop(cluster)));
  }

  /** Serves whichever clusters have an ingest on the bus, until `signal` aborts. */
  async discover(signal: AbortSignal): Promise<void> {
    const { bus, clock } = this.#surroundings;
    const heardAt = new Map<string, number>();
    const listen = async () => {
      for await (const { cluster } of bus.subscribe(subjects.health(EVERY_CLUSTER, 'ingest'), { signal })) {
        if (!heardAt.has(cluster) && heardAt.size >= MOST_DISCOVERED) continue;
        heardAt.set(cluster, clock.now());
        this.start(cluster);
      }
    };
    const forget = () => {
      for (const [cluster, at] of heardAt) {
        if (clock.now() - at > FORGET_MS && heardAt.delete(cluster)) void this.stop(cluster);
      }
    };
    await Promise.all([listen(), every(FORGET_MS, clock, signal, forget)]);
  }

  async #serve(cluster: string, stopped: AbortSignal): Promise<void> {
    const { bus, clock } = this.#surroundings;
    const log = this.#surroundings.log.child({ cluster });
    const sender = { role: this.#role, instance: `${hostname()}/${process.pid}`, dropped: bus.dropped };
    let message: string | undefined;

    const report = (state: Health['state'] = message ? 'degraded' : 'ok') =>
      bus.publish(subjects.health(cluster, this.#role), { ...stamp(cluster, clock.now()), ...sender, state, message });
    const onProblem = (problem: string | undefined) => {
      if (problem === message) return;
      message = problem;
      report();
    };
    const onFailure = (error: Error) => {
      log.error(error instanceof Failure ? {} : { stack: error.stack }, `failed: ${error.message}`);
      onProblem(error.message);
    };
    const act = (signal: AbortSignal) => {
      message = undefined;
      return this.#actor({ cluster, bus, clock, log, signal, onProblem });
    };

    await Promise.all([
      keepAlive(() => scoped(act, stopped), { clock, signal: stopped, onFailure }),
      every(REPORT_MS, clock, stopped, report),
    ]);
    report('stopped');
  }
}
