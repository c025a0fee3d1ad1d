// Keeps a process running.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { systemClock as clock } from './clock.ts';
import { keepAlive } from './keep-alive.ts';
import type { Log } from './log.ts';

const STOP_MS = 3000;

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
