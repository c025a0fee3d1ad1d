// Keeps one process running for each role, and stops them in order.
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { extname } from 'node:path';
import { CLEAN_UP_MS, type Assignment } from './assignment.ts';
import { systemClock as clock } from './clock.ts';
import { keepAlive } from './keep-alive.ts';
import type { Log } from './log.ts';

const STOP_MS = 3000;
const ENTRY = new URL(`role-process${extname(import.meta.url)}`, import.meta.url);

export type Supervised = { stop(): Promise<void> };

/** Starts the process again whenever it ends. `stop` sends SIGTERM, and SIGKILL after `patienceMs`. */
export function supervise(name: string, start: () => ChildProcess, log: Log, patienceMs = STOP_MS): Supervised {
  const stopping = new AbortController();
  let child: ChildProcess | undefined;
  const run = async () => {
    child = start();
    log.debug({ process: name, pid: child.pid }, 'started');
    const [code, signal] = (await once(child, 'exit')) as [number | null, string | null];
    if (!stopping.signal.aborted) throw new Error(signal ?? `exit status ${code}`);
  };
  const onFailure = ({ message }: Error) => log.error(`the ${name} process ended (${message}); starting it again`);
  const ended = keepAlive(run, { clock, signal: stopping.signal, onFailure });
  return {
    async stop() {
      stopping.abort();
      child?.kill('SIGTERM');
      const timer = setTimeout(() => child?.kill('SIGKILL'), patienceMs);
      await ended;
      clearTimeout(timer);
    },
  };
}

export function superviseRoles(assignments: Assignment[], log: Log): Supervised {
  const roles = assignments.map((assignment) => {
    const start = () => {
      // The argument only labels the process in `ps`.
      const child = fork(ENTRY, [assignment.role], {
        stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
        serialization: 'advanced',
      });
      child.send(assignment, () => {}); // A child that cannot be told has exited, which is handled.
      return child;
    };
    const cleansUp = assignment.role === 'executor';
    return { cleansUp, process: supervise(assignment.role, start, log, cleansUp ? CLEAN_UP_MS : STOP_MS) };
  });
  const stopThose = (cleansUp: boolean) =>
    Promise.all(roles.filter((role) => role.cleansUp === cleansUp).map((role) => role.process.stop()));
  return {
    async stop() {
      // The executor needs snapshots while it takes its taints off.
      await stopThose(true);
      await stopThose(false);
    },
  };
}
