// A role's actors, one for each cluster. Each starts, fails, restarts and stops without touching the others.
import { hostname } from 'node:os';
import { Failure } from '../../protocol/errors.ts';
import { stamp, type Health, type Role } from '../../protocol/events.ts';
import { REPORT_MS, subjects } from '../../protocol/subjects.ts';
import type { Report } from './assignment.ts';
import type { Bus } from './bus.ts';
import type { Clock } from './clock.ts';
import { every } from './every.ts';
import { keepAlive } from './keep-alive.ts';
import type { Log } from './log.ts';
import { scoped } from './scope.ts';

const LOCKED_OUT_MS = 30_000;

/** Tells replicas apart. */
export const INSTANCE = `${hostname()}/${process.pid}`;

type Surroundings = { bus: Bus; clock: Clock; log: Log };
export type ActorOptions = Surroundings & {
  cluster: string;
  signal: AbortSignal;
  /** Says what is wrong, or with `undefined` that nothing is. `lockedOut` means that the cluster's API is failing it. */
  onProblem: (problem: string | undefined, lockedOut?: boolean) => void;
};
export type Actor = (options: ActorOptions) => Promise<void>;

export class Clusters {
  readonly #role: Role;
  readonly #actor: Actor;
  readonly #surroundings: Surroundings;
  readonly #running = new Map<string, { stop: AbortController; ended: Promise<void> }>();
  readonly #lockedOutSince = new Map<string, number>();
  #wanted = new Set<string>();

  constructor(role: Role, actor: Actor, surroundings: Surroundings) {
    [this.#role, this.#actor, this.#surroundings] = [role, actor, surroundings];
  }

  get report(): Report {
    const { clock } = this.#surroundings;
    const lockedOut = [...this.#lockedOutSince].filter(([, since]) => clock.now() - since > LOCKED_OUT_MS);
    return { running: [...this.#running.keys()], lockedOut: lockedOut.map(([cluster]) => cluster) };
  }

  /** Serves these clusters and no others. Resolves once the others have cleaned up. */
  async serve(clusters: Iterable<string>): Promise<void> {
    this.#wanted = new Set(clusters);
    for (const cluster of this.#wanted) if (!this.#running.has(cluster)) this.#start(cluster);
    const unwanted = [...this.#running].filter(([cluster]) => !this.#wanted.has(cluster));
    for (const [, { stop }] of unwanted) stop.abort();
    await Promise.all(unwanted.map(([, { ended }]) => ended));
  }

  #start(cluster: string): void {
    const stop = new AbortController();
    const ended = this.#serve(cluster, stop.signal).finally(() => {
      this.#running.delete(cluster);
      this.#lockedOutSince.delete(cluster);
      // It came back while it was cleaning up.
      if (this.#wanted.has(cluster)) this.#start(cluster);
    });
    this.#running.set(cluster, { stop, ended });
  }

  async #serve(cluster: string, stopped: AbortSignal): Promise<void> {
    const { bus, clock } = this.#surroundings;
    const log = this.#surroundings.log.child({ cluster });
    const sender = { role: this.#role, instance: INSTANCE, dropped: bus.dropped };
    let message: string | undefined;

    const report = (state: Health['state'] = message ? 'degraded' : 'ok') =>
      bus.publish(subjects.health(cluster, this.#role), { ...stamp(cluster, clock.now()), ...sender, state, message });
    const onProblem = (problem: string | undefined, lockedOut = false) => {
      if (!lockedOut) this.#lockedOutSince.delete(cluster);
      else if (!this.#lockedOutSince.has(cluster)) this.#lockedOutSince.set(cluster, clock.now());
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
