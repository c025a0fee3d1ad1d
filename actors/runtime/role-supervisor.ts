// The supervisor's end of one role's process.
import { fork, type ChildProcess } from 'node:child_process';
import { extname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Role } from '../../protocol/events.ts';
import type { Context } from '../kubernetes/kubeconfig.ts';
import { CLEAN_UP_MS, REPORT_EVERY_MS, type Assignment, type Report } from './assignment.ts';
import { LEAN_MALLOC, v8FlagsOf } from './footprint.ts';
import type { Log } from './log.ts';
import { supervise, type Supervised } from './supervisor.ts';

const ENTRY = new URL(`role-process${extname(import.meta.url)}`, import.meta.url);
/**
 * A process that hangs would keep its clusters from every other replica. One that is merely starved must not be made to
 * start again, but by then an executor has lost its Leases anyway. Ticks, unlike time, stop when we do.
 */
const hungAfterTicks = (role: Role) => (role === 'executor' ? 20 : 90);
const IDLE: Report = { running: [], lockedOut: [] };

export class RoleProcess {
  /** The latest from the process that runs now. */
  report = IDLE;
  #assignment: Assignment;
  #child?: ChildProcess;
  readonly #log: Log;
  readonly #supervised: Supervised;

  constructor(assignment: Assignment, log: Log) {
    const { role } = assignment;
    [this.#assignment, this.#log] = [assignment, log.child({ role })];
    this.#supervised = supervise(role, () => this.#start(), log, role === 'executor' ? CLEAN_UP_MS : undefined);
  }

  /** It has started, reached NATS and reported. */
  get isUp(): boolean {
    return this.report !== IDLE;
  }

  /** Tells the process, and any that takes its place. */
  update(change: Partial<Assignment>): void {
    this.#assignment = { ...this.#assignment, ...change };
    this.#child?.send(change, () => {}); // A child that cannot be told has exited, which is handled.
  }

  /** A cluster whose kubeconfig has gone keeps its last context while it is cleaned up. */
  serve(names: string[], contexts?: ReadonlyMap<string, Context>): void {
    const before = this.#assignment.clusters;
    const clusters = new Map(names.map((name) => [name, contexts?.get(name) ?? before.get(name)]));
    if (isDeepStrictEqual(clusters, before)) return;
    this.update({ clusters });
    const taken = [...clusters.keys()].filter((name) => !before.has(name));
    const dropped = [...before.keys()].filter((name) => !clusters.has(name));
    if (taken.length + dropped.length > 0) this.#log.info({ taken, dropped, serving: clusters.size }, 'clusters');
  }

  stop(): Promise<void> {
    return this.#supervised.stop();
  }

  #start(): ChildProcess {
    // The argument only labels the process in `ps`.
    const child = (this.#child = fork(ENTRY, [this.#assignment.role], {
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
      execArgv: [...process.execArgv, ...v8FlagsOf(this.#assignment.role)],
      env: { ...LEAN_MALLOC, ...process.env },
      serialization: 'advanced',
    }));
    this.update(this.#assignment);

    let silentTicks = -Infinity;
    const watchdog = setInterval(() => {
      if (++silentTicks !== hungAfterTicks(this.#assignment.role)) return;
      this.#log.error('the process hangs; killing it');
      child.kill('SIGKILL');
    }, REPORT_EVERY_MS);
    child.on('message', (report: Report) => ([this.report, silentTicks] = [report, 0]));
    return child.once('exit', () => {
      clearInterval(watchdog);
      this.report = IDLE;
    });
  }
}
