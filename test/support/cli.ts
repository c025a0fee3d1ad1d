// Runs the built `ebb`, as a user would.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { EBB, pathWithNats } from '../../deploy/lab/fleet.ts';
import { Scope } from '../../deploy/lab/scope.ts';
import { waitFor } from '../../deploy/lab/wait.ts';

export { EBB };

export type Options = { env?: NodeJS.ProcessEnv; input?: string | Uint8Array; cwd?: string };
/** Arguments, and then perhaps options. */
type Call = (string | Options)[];
export type Result = { status: number | null; signal: string | null; stdout: string; stderr: string };

export class RunningEbb {
  readonly child: ChildProcess;
  readonly exited: Promise<Result>;
  stdout = '';
  stderr = '';
  readonly #scope: Scope;

  constructor(scope: Scope, args: string[], { env, input, cwd }: Options) {
    this.#scope = scope;
    this.child = scope.spawn(process.execPath, [EBB, ...args], { env, cwd });
    this.child.stdout!.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr!.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    // ebb may refuse its input before it has read it all.
    this.child.stdin!.on('error', () => {}).end(input);
    this.exited = once(this.child, 'close').then(([status, signal]) => {
      return { status, signal, stdout: this.stdout, stderr: this.stderr };
    });
  }

  get output(): string {
    return this.stdout + this.stderr;
  }

  /** Resolves with the match, once either stream has printed it. */
  printed(pattern: RegExp, timeoutMs = 60_000) {
    return waitFor(`ebb to print ${pattern}`, () => pattern.exec(this.output), timeoutMs).catch((cause) => {
      throw new Error(`ebb printed:\n${this.output}`, { cause });
    });
  }

  /** Signals the main process alone, and waits for it to end. */
  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Result> {
    this.child.kill(signal);
    return this.exited;
  }

  /** `kill -9` for its whole process group. */
  crash(): Promise<void> {
    return this.#scope.kill(this.child);
  }
}

export class Cli {
  readonly #env: NodeJS.ProcessEnv;
  readonly #runEnv: NodeJS.ProcessEnv;
  #scope: Scope | undefined;
  #started: RunningEbb[] = [];

  /** `runEnv` is for `ebb run` alone. */
  constructor(env: NodeJS.ProcessEnv = {}, runEnv: NodeJS.ProcessEnv = {}) {
    [this.#env, this.#runEnv] = [env, runEnv];
  }

  /** Starts `ebb` and leaves it running. It sees no cluster but the one that it is given. */
  start(...call: Call): RunningEbb {
    const args = call.filter((arg) => typeof arg === 'string');
    const options = call.find((arg) => typeof arg !== 'string') ?? {};
    const scope = (this.#scope ??= new Scope());
    const env = {
      PATH: args[0] === 'run' ? pathWithNats() : process.env.PATH,
      HOME: scope.folder,
      TMPDIR: scope.folder,
      ...this.#env,
      ...(args[0] === 'run' && this.#runEnv),
      ...options.env,
    };
    const running = new RunningEbb(scope, args, { ...options, env });
    this.#started.push(running);
    return running;
  }

  /** Runs `ebb` to its end. */
  run(...call: Call): Promise<Result> {
    return this.start(...call).exited;
  }

  recentOutput(): string {
    return this.#started.map(({ output }) => `ebb printed:\n${output.slice(-4000)}`).join('\n');
  }

  /** Kills whatever still runs. */
  async close(): Promise<void> {
    await this.#scope?.close();
    [this.#scope, this.#started] = [undefined, []];
  }
}

const shared = new Cli();

/** `await ebb('plan', file, { input, env })`, for a test that needs no lab. */
export const ebb = (...call: Call) => shared.run(...call);
export const startEbb = (...call: Call) => shared.start(...call);
