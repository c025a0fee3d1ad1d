import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Scope } from '../../deploy/lab/scope.ts';
import type { Message, Outcome } from './messages.ts';

export type Result = { name: string; outcome: Outcome; detail?: string; ms?: number };

const RUN_FILE = fileURLToPath(new URL('./run-file.ts', import.meta.url));

/** Runs a test file in a process of its own. A test passes only by saying so: silence of any kind is a failure. */
export async function supervise(file: string, timeoutMs: number, onResult: (result: Result) => void): Promise<void> {
  const scope = new Scope();
  const child = scope.spawn(process.execPath, [...process.execArgv, RUN_FILE, file], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const waiting = new Map<number, string>();
  let running = 'loading the file';
  let [results, finished, timedOut, since] = [0, false, false, Date.now()];
  const watchdog = setTimeout(() => {
    timedOut = true;
    void scope.kill(child);
  }, timeoutMs);

  child.on('message', (message: Message) => {
    watchdog.refresh();
    if (message.type === 'declared') waiting.set(message.id, message.name);
    if (message.type === 'running') running = message.name;
    if (message.type === 'finished') finished = true;
    if (message.type !== 'ended') return;
    if (message.id) waiting.delete(message.id);
    onResult({ ...message, ms: Date.now() - since });
    [results, since] = [results + 1, Date.now()];
  });
  const [[status, signal]] = await Promise.all([once(child, 'exit'), once(child, 'disconnect')]);
  clearTimeout(watchdog);
  await scope.close();

  const fail = (name: string, detail: string) => onResult({ name, outcome: 'failed', detail });
  const cause = timedOut
    ? `"${running}" took over ${timeoutMs / 1000} s (TEST_TIMEOUT sets this limit)`
    : `the process ended with ${signal ?? `status ${status}`} during "${running}"`;
  for (const name of waiting.values()) fail(name, finished ? 'never ran: is run() called on its suite?' : cause);
  if (waiting.size > 0) return;
  if (!finished) fail('the file', cause);
  else if (results === 0) fail('the file', 'it has no tests');
}
