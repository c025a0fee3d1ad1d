import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { Failure } from '../../protocol/errors.ts';

/** A program is neither installed nor installable. The test runner counts this as a skip. */
export class MissingProgram extends Failure {}

type Package = { name: string; bin: string; advice: string; install(into: string, scratch: string): void };

const fromConda = (name: string, packages: string[]): Package => ({
  name,
  bin: 'bin',
  advice:
    'Install micromamba and try again, or put the program on PATH or in the folder that KUBE_BIN names ' +
    `(conda-forge has it: ${packages.join(' ')}).`,
  install(into, scratch) {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    run(scratch, 'micromamba', 'create', '-y', '-q', '-r', scratch, '-p', into, ...channel, ...packages);
  },
});

const fromDebian = (name: string, bin: string): Package => ({
  name,
  bin,
  advice: `Put it on PATH: \`apt-get install ${name}\` or \`brew install ${name}\`.`,
  install(into, scratch) {
    // Package lists of our own: the system's may be empty, and only root can refresh them.
    mkdirSync(join(scratch, 'lists', 'partial'), { recursive: true });
    const options = ['-qq', '-o', `Dir::State::Lists=${scratch}/lists`, '-o', `Dir::Cache=${scratch}`];
    run(scratch, 'apt-get', ...options, 'update');
    run(scratch, 'apt-get', ...options, 'download', name);
    run(scratch, 'dpkg', '-x', ...readdirSync(scratch).filter((file) => file.endsWith('.deb')), into);
  },
});

const kubernetes = fromConda('kubernetes-1.34', ['kubernetes-server=1.34', 'kubernetes-client=1.34', 'etcd']);
// conda-forge's package has no promtool.
const prometheus = fromDebian('prometheus', 'usr/bin');

const SOURCES = {
  etcd: kubernetes,
  'kube-apiserver': kubernetes,
  'kube-scheduler': kubernetes,
  'kube-controller-manager': kubernetes,
  kubectl: kubernetes,
  helm: fromConda('helm-4', ['kubernetes-helm=4']),
  'nats-server': fromDebian('nats-server', 'usr/sbin'),
  prometheus,
  promtool: prometheus,
};
export type Program = keyof typeof SOURCES;

/** The path of a program: from KUBE_BIN or PATH, else from the cache folder, where it is installed if need be. */
export function program(name: Program): string {
  const source = SOURCES[name];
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
