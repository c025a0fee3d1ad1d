import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** From `[DD-]HH:MM:SS`, or `MM:SS.ss`. */
const toSeconds = (time: string) =>
  time
    .split(/[-:]/)
    .reverse()
    .reduce((total, part, index) => total + Number(part) * [1, 60, 3600, 86_400][index]!, 0);

/** The CPU time and resident memory of a process and its descendants, by sampling. */
export class Usage {
  readonly #root: number;
  readonly #cpuSeconds = new Map<number, number>();
  #peakKib = 0;
  nowMib = 0;
  /** At the last sample, as `MiB/CPU seconds` for each. */
  processes = '';

  constructor(pid: number) {
    this.#root = pid;
  }

  async sample(): Promise<void> {
    const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=,rss=,time=']);
    const processes = stdout
      .trim()
      .split('\n')
      .map((line) => line.trim().split(/\s+/))
      .map(([pid, parent, kib, time]) => ({ pid: Number(pid), parent: Number(parent), kib: Number(kib), time: time! }));
    const family = processes.filter(({ pid }) => pid === this.#root);
    for (const { pid, time } of family) {
      this.#cpuSeconds.set(pid, toSeconds(time));
      family.push(...processes.filter(({ parent }) => parent === pid));
    }
    const kib = family.reduce((total, member) => total + member.kib, 0);
    this.#peakKib = Math.max(this.#peakKib, kib);
    this.nowMib = Math.round(kib / 1024);
    this.processes = family.map((one) => `${Math.round(one.kib / 1024)}/${toSeconds(one.time)}`).join(' ');
  }

  get totals() {
    const cpuSeconds = [...this.#cpuSeconds.values()].reduce((total, seconds) => total + seconds, 0);
    return { cpuSeconds, peakMib: Math.round(this.#peakKib / 1024) };
  }
}
