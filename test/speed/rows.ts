// Each row yields `[what, measured, most, unit]`: it is met if the figure is at most that.
import { fileURLToPath } from 'node:url';
import { measureRun } from '../fleet/bench/measure.ts';
import { scenario } from '../fleet/bench/scenario.ts';
import { HARD } from './inputs.ts';
import { answered, ebb, medianOf, timed } from './timed.ts';

const BARE = `JSON.parse(require('node:fs').readFileSync(process.argv[1], 'utf8'))`;
const PASSES = fileURLToPath(new URL('passes.ts', import.meta.url));
/** A tenth and a hundredth of the times of Cluster Autoscaler's simulator that docs/benchmarks.md gives. */
const VERDICTS_MS = { 'scale-in': { 1000: 180, 5000: 770 }, packed: { 1000: 80, 5000: 510 } };
const PLAN_MS = { 200: 1000, 1000: 3000, 5000: 15_000 };
/** With these, 5,000 nodes hold about 150,000 pods. */
const SMALL_PODS = { milliCpu: 355, memoryMib: 1024 };

export const ROWS = {
  async *start(dumpOf) {
    const six = await dumpOf('scale-in', 6);
    yield ['`ebb --help`', medianOf(9, () => ebb(['--help']).ms), 150, 'ms'];
    yield ['`ebb plan`, 6 nodes', medianOf(9, () => answered('plan', six).ms), 400, 'ms'];
  },

  async *explain(dumpOf) {
    for (const [name, limits] of Object.entries(VERDICTS_MS)) {
      for (const [nodes, most] of Object.entries(limits)) {
        const dump = await dumpOf(name, Number(nodes));
        const planMs = medianOf(3, () => answered('explain --all', dump).planMs);
        yield [`\`explain --all\`, \`planMs\`, \`${name}\` ${nodes}`, planMs, most, 'ms'];
      }
    }
    const dump = await dumpOf('scale-in', 5000);
    const timesBare = medianOf(3, () => answered('explain --all', dump).ms / timed(['-e', BARE, dump.file]).ms);
    yield ['The whole process over a bare `JSON.parse`, `scale-in` 5000', timesBare, 4, 'times'];
  },

  async *plan(dumpOf) {
    for (const name of ['scale-in', 'packed', 'uniform', 'drift']) {
      for (const [nodes, most] of Object.entries(PLAN_MS))
        yield [`\`plan\`, \`${name}\` ${nodes}`, answered('plan', await dumpOf(name, Number(nodes))).ms, most, 'ms'];
    }
  },

  async *workers(dumpOf) {
    const dump = await dumpOf('scale-in', 5000);
    const [one, two] = ['1', '2'].map((workers) => answered('plan', dump, '--workers', workers).planMs);
    yield ['Two workers over one, `plan`, `scale-in` 5000', (100 * two) / one, 100 / 1.6, '%'];
  },

  async *hints(dumpOf) {
    const { file } = await dumpOf('scale-in', 5000);
    const { coldMs, warmMs } = JSON.parse(timed(['--import', 'tsx', PASSES, file]).stdout);
    yield ['A pass after 1% of pods changed, over a cold one', (100 * warmMs) / coldMs, 20, '%'];
  },

  async *memory(dumpOf) {
    for (const dump of [await dumpOf('large', 6000), await dumpOf('large', 700, 'yaml')]) {
      const what = `\`explain --all\`, ${dump.megabytes} MB of ${dump.file.split('.').at(-1).toUpperCase()}`;
      yield [what, answered('explain --all', dump).mib, 1024, 'MiB'];
    }
  },

  async *growth(dumpOf) {
    for (const name of ['scale-in', ...HARD]) {
      const [small, large] = [answered('plan', await dumpOf(name, 500)), answered('plan', await dumpOf(name, 5000))];
      const what = `\`plan\`, \`${name}\`, 5000 over 500`;
      yield [`${what}: time (${Math.round(large.ms / 1000)} s)`, large.ms / small.ms, 15, 'times'];
      yield [`${what}: memory (${Math.round(large.mib)} MiB)`, large.mib / small.mib, 12, 'times'];
    }
  },

  async *run() {
    const result = await measureRun(scenario(5000, SMALL_PODS), { count: 1, seconds: 150, changesPerSecond: 200 });
    const what = `\`run\`, 5000 nodes and ${result.pods} pods`;
    yield [`${what}: all selectors have answered`, result.allPlannedAfterSeconds, 15, 's'];
    yield ['The same under 200 changes a second: behind, 99th percentile', result.behindMs.p99, 1000, 'ms'];
    yield ['The same: all processes', result.peakMib, 1024, 'MiB'];
  },

  async *idle() {
    const result = await measureRun(scenario(1000), { count: 1, seconds: 200, changesPerSecond: 0 });
    yield ['`run`, 1000 nodes, nothing to do: of a core', 100 * result.cores, 2, '%'];
    yield ['The same: writes beside the Lease', result.writesBesideLease, 0, ''];
    yield ['`ebb status`', result.statusMs, 300, 'ms'];
  },
};
