// How `ebb status` finds the private NATS servers of this user's runs: each run keeps a folder in a private one.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { Failure } from '../../protocol/errors.ts';

const FILE = 'run.json';

const LocalRun = z.object({ url: z.string(), clusters: z.array(z.string()) });
export type LocalRun = z.infer<typeof LocalRun>;

function runtimeFolder(): string {
  const uid = process.getuid!();
  const { XDG_RUNTIME_DIR: base } = process.env;
  const folder = base && existsSync(base) ? join(base, 'kube-ebb') : join(tmpdir(), `kube-ebb-${uid}`);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // Anyone could have made it first in /tmp, to read the credential or to plant a server of their own.
    const found = lstatSync(folder);
    if (!found.isDirectory() || found.uid !== uid || found.mode & 0o077) throw new Error('it is not yours alone');
    return folder;
  } catch (error) {
    const cause = (error as Error).message;
    throw new Failure(`Cannot use ${folder}: ${cause}. Remove it, or set XDG_RUNTIME_DIR to a folder of your own.`);
  }
}

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Also clears away what killed runs left. */
function liveFolders(): string[] {
  const root = runtimeFolder();
  return readdirSync(root).flatMap((name) => {
    if (isAlive(Number.parseInt(name))) return [join(root, name)];
    rmSync(join(root, name), { recursive: true, force: true });
    return [];
  });
}

/** A folder that lasts as long as this process. */
export function createRunFolder(): string {
  // In a container that was restarted, the run before had this one's process id.
  for (const stale of liveFolders().filter((path) => basename(path).startsWith(`${process.pid}-`)))
    rmSync(stale, { recursive: true, force: true });
  const folder = mkdtempSync(join(runtimeFolder(), `${process.pid}-`));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Returns the file's path. */
export function announce(folder: string, run: LocalRun): string {
  const file = join(folder, FILE);
  const help = `Any NATS client can listen, as in: nats --server "$(jq -r .url ${file})" subscribe 'ebb.v1.*.executor.*'`;
  // A reader must never find it half written.
  writeFileSync(`${file}.new`, `${JSON.stringify({ ...run, pid: process.pid, help }, null, 2)}\n`, { mode: 0o600 });
  renameSync(`${file}.new`, file);
  return file;
}

export const localRuns = (): LocalRun[] =>
  liveFolders().flatMap((folder) => {
    try {
      return [LocalRun.parse(JSON.parse(readFileSync(join(folder, FILE), 'utf8')))];
    } catch {
      return []; // It is still starting, or has just ended.
    }
  });
