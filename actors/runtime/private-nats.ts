// The nats-server of a plain `ebb run`: on loopback, and closed to other local users by a random token.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { accessSync, constants, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Failure } from '../../protocol/errors.ts';
import type { Log } from './log.ts';
import { supervise, type Supervised } from './supervisor.ts';

const START_MS = 10_000;
/** Descriptor 3 closes however the supervisor ends, even by SIGKILL. The subshell then ends the server's group. */
const TIED_TO_PARENT = '(read -r _ <&3; kill 0) 2>/dev/null & exec "$@" 3<&-';

export function findNatsServer(): string {
  // Debian puts it in /usr/sbin, which is not on an ordinary user's PATH.
  for (const folder of [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), '/usr/sbin']) {
    try {
      accessSync(join(folder, 'nats-server'), constants.X_OK);
      return join(folder, 'nats-server');
    } catch {
      continue;
    }
  }
  throw new Failure(
    'nats-server is not on PATH. Install it (apt install nats-server, or brew install nats-server), or pass --nats URL.',
  );
}

export async function startPrivateNats(
  program: string,
  folder: string,
  log: Log,
): Promise<Supervised & { url: string }> {
  const token = randomBytes(24).toString('hex');
  const config = join(folder, 'nats.conf');
  const settings = [
    `authorization { token: "${token}" }`,
    // Snapshots are sent whole, so a subscriber that is busy for a moment must have room for a few.
    'max_pending: 256MB',
    `jetstream { store_dir: ${JSON.stringify(folder)}, max_file_store: 1GB, max_memory_store: 16MB }`,
  ];
  writeFileSync(config, settings.join('\n'), { mode: 0o600 });

  const start = (port: number) => {
    const command = [program, '--config', config, '--addr', '127.0.0.1', '--port', String(port)];
    const child = spawn('/bin/sh', ['-c', TIED_TO_PARENT, 'sh', ...command], {
      detached: true, // Out of reach of Ctrl-C, since it must outlive the roles.
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    });
    child.stderr!.resume();
    return child.once('exit', () => child.stdio[3]!.destroy());
  };

  let first: ChildProcess | undefined = start(-1);
  const port = await portOf(first, program);
  const next = () => {
    // Later servers take the same port, where the clients are already trying to reconnect.
    const child = first ?? start(port);
    first = undefined;
    return child;
  };
  return { ...supervise('nats-server', next, log), url: `nats://${token}@127.0.0.1:${port}` };
}

async function portOf(server: ChildProcess, program: string): Promise<number> {
  const timer = setTimeout(() => server.kill('SIGKILL'), START_MS);
  let last = 'it said nothing';
  try {
    for await (last of createInterface({ input: server.stderr! })) {
      const port = /client connections on 127\.0\.0\.1:(\d+)/.exec(last)?.[1];
      if (port) return Number(port);
    }
  } finally {
    clearTimeout(timer);
    server.stderr!.resume();
  }
  throw new Failure(`${program} did not start: ${last}. Install a working nats-server, or pass --nats URL.`);
}
