// Times whole processes, as a user meets them.
import { spawnSync } from 'node:child_process';
import { EBB } from '../../deploy/lab/fleet.ts';
import { Failure } from '../../protocol/errors.ts';

const LONGEST_MS = 300_000;
const REPORT_MEMORY = `data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;

export function timed(args: string[], env = {}) {
  const began = performance.now();
  const { status, stdout, stderr, error } = spawnSync(process.execPath, ['--import', REPORT_MEMORY, ...args], {
    encoding: 'utf8',
    env: { ...process.env, ...env },
    maxBuffer: Infinity,
    timeout: LONGEST_MS,
  });
  const ms = performance.now() - began;
  if (status !== 0) throw new Failure(`${args.join(' ')} failed: ${error?.message ?? stderr}`);
  return { ms, mib: Number(/peak (\d+)\s*$/.exec(stderr)[1]) / 1024, stdout };
}

export const ebb = (args: string[], env = {}) => timed([EBB, ...args], env);

/** With the `readMs` and `planMs` that ebb reports itself. */
export function answered(command: string, { args }, ...more: string[]) {
  const { ms, mib, stdout } = ebb([...command.split(' '), ...args, '-o', 'json', ...more]);
  return { ms, mib, ...JSON.parse(stdout).timing };
}

export const medianOf = (runs: number, measure: () => number) =>
  Array.from({ length: runs }, measure).sort((a, b) => a - b)[runs >> 1];
