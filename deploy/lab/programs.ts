import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { Failure } from '../../protocol/errors.ts';

export type Program =
  'etcd' | 'kube-apiserver' | 'kube-scheduler' | 'kube-controller-manager' | 'kubectl' | 'nats-server';

/** A program is neither installed nor installable. The test runner counts this as a skip. */
export class MissingProgram extends Failure {}

type Package = { name: string; bin: string; advice: string; install(into: string, scratch: string): void };

const CONDA_PACKAGES = ['kubernetes-server=1.34', 'kubernetes-client=1.34', 'etcd'];

const kubernetes: Package = {
  name: 'kubernetes-1.34',
  bin: 'bin',
  advice:
    'Install micromamba and try again, or put etcd, kube-apiserver, kube-scheduler, kube-controller-manager and ' +
    `kubectl on PATH or in the folder that KUBE_BIN names (conda-forge has them: ${CONDA_PACKAGES.join(' ')}).`,
  install(into, scratch) {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    run(scratch, 'micromamba', 'create', '-y', '-q', '-r', scratch, '-p', into, ...channel, ...CONDA_PACKAGES);
  },
};

const nats: Package = {
  name: 'nats-server',
  bin: 'usr/sbin',
  advice: 'Put nats-server on PATH: `apt-get install nats-server` or `brew install nats-server`.',
  install(into, scratch) {
    // Package lists of our own: the system's may be empty, and only root can refresh them.
    mkdirSync(join(scratch, 'lists', 'partial'), { recursive: true });
    const options = ['-qq', '-o', `Dir::State::Lists=${scratch}/lists`, '-o', `Dir::Cache=${scratch}`];
    run(scratch, 'apt-get', ...options, 'update');
    run(scratch, 'apt-get', ...options, 'download', 'nats-server');
    run(scratch, 'dpkg', '-x', ...readdirSync(scratch).filter((file) => file.endsWith('.deb')), into);
  },
};

/** The path of a program: from KUBE_BIN or PATH, else from the cache folder, where it is installed if need be. */
export function program(name: Program): string {
  const source = name === 'nats-server' ? nats : kubernetes;
  const home = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'kube-ebb', source.name);
  const cached = join(home, source.bin, name);
  const folders = [process.env.KUBE_BIN ?? '', ...(process.env.PATH ?? '').split(delimiter)].filter(Boolean);
  const found = [...folders.map((folder) => resolve(folder, name)), cached].find((path) => existsSync(path));
  if (found) return found;
  try {
    install(source, home);
  } catch (error) {
    // Another process may have installed it meanwhile.
    if (existsSync(cached)) return cached;
    throw new MissingProgram(`${name} was not found or installed: ${(error as Error).message}. ${source.advice}`);
  }
  return cached;
}

/** Installs beside `home` and then renames, so that an interrupted download is never taken for a program. */
function install(source: Package, home: string): void {
  console.error(`Installing ${source.name} into ${home}`);
  mkdirSync(join(home, '..'), { recursive: true });
  const scratch = mkdtempSync(`${home}.partial-`);
  try {
    source.install(join(scratch, 'installed'), scratch);
    renameSync(join(scratch, 'installed'), home);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function run(cwd: string, command: string, ...args: string[]): void {
  const { error, status, stderr } = spawnSync(command, args, { cwd, encoding: 'utf8' });
  if (error) throw new Error(`${command} cannot be run`);
  if (status !== 0) throw new Error(`${command} failed (${stderr.trim().split('\n').at(-1)})`);
}
