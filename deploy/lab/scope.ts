import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Failure } from '../../protocol/errors.ts';

// Each line of input lists the live process groups. Input ends when we die, however we die.
const JANITOR = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

/** A temporary folder and some processes, none of which outlives `close()` or this process, even on `kill -9`. */
export class Scope {
  readonly folder = mkdtempSync(join(tmpdir(), 'ebb-'));
  readonly #exits = new Map<ChildProcess, Promise<void>>();
  readonly #janitor = spawn('/bin/sh', ['-c', JANITOR, 'janitor', this.folder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });

  constructor() {
    this.#janitor.unref();
    (this.#janitor.stdin as Socket).unref();
  }

  /** Writes a file that only this user can read, and returns its path. */
  write(name: string, content: string): string {
    const path = join(this.folder, name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  /** Starts a process in a group of its own, which ends with the scope. */
  spawn(command: string, args: string[], options: SpawnOptions = {}): ChildProcess {
    const child = spawn(command, args, { ...options, detached: true });
    if (child.pid === undefined) return child;
    this.#exits.set(child, new Promise((resolve) => child.once('exit', () => resolve())));
    this.#tellJanitor();
    return child;
  }

  /** Like `spawn`, with the output kept for `log(name)`. */
  daemon(name: string, command: string, args: string[], env: NodeJS.ProcessEnv = {}): ChildProcess {
    const log = openSync(join(this.folder, `${name}.log`), 'a');
    const child = this.spawn(command, args, { stdio: ['ignore', log, log], env: { ...process.env, ...env } });
    closeSync(log);
    child.on('error', (error) => this.write(`${name}.log`, error.message));
    return child;
  }

  log(name: string, lastLines = 20): string {
    const text = readFileSync(join(this.folder, `${name}.log`), 'utf8');
    return text.trimEnd().split('\n').slice(-lastLines).join('\n');
  }

  /** Throws, with the end of its log, if a daemon has ended. */
  expectAlive(name: string, child: ChildProcess): void {
    const end = child.exitCode ?? child.signalCode;
    if (end !== null) throw new Failure(`${name} ended (${end}). The end of its log:\n${this.log(name)}`);
  }

  /** Ends a process and all that it started. */
  async kill(child: ChildProcess): Promise<void> {
    const exit = this.#exits.get(child);
    if (!exit) return;
    try {
      process.kill(-child.pid!, 'SIGKILL');
    } catch {
      // The whole group has ended already.
    }
    await exit;
    this.#exits.delete(child);
    this.#tellJanitor();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#exits.keys()].map((child) => this.kill(child)));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    this.#janitor.stdin.end();
  }

  #tellJanitor(): void {
    const { stdin } = this.#janitor;
    if (stdin.writable) stdin.write(`${[...this.#exits.keys()].map(({ pid }) => pid).join(' ')}\n`);
  }
}
