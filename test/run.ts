// usage: npm test [-- FILTER...]   Runs the test files whose path holds any FILTER; without one, all of them.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import colors from 'picocolors';
import { supervise, type Result } from './runner/supervise.ts';
import { program } from './support/programs.ts';

const { values, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: { root: { type: 'string', default: import.meta.dirname } },
});
const timeoutMs = 1000 * (Number(process.env.TEST_TIMEOUT) || 180);
const counts = { passed: 0, failed: 0, skipped: 0 };
const failures: string[] = [];
const MARKS = { passed: colors.green('ok  '), failed: colors.red('FAIL'), skipped: colors.yellow('skip') };

const took = (ms: number) => (ms >= 1000 ? colors.dim(` (${Math.round(ms / 1000)} s)`) : '');

function record(file: string, { name, outcome, detail, ms = 0 }: Result): void {
  counts[outcome]++;
  console.log(`  ${MARKS[outcome]} ${name}${took(ms)}`);
  if (detail) console.log(detail.replace(/^/gm, '       '));
  if (outcome === 'failed') failures.push(`${file}: ${name}`);
}

async function runInTurn(files: string[]): Promise<void> {
  for (const file of files) {
    const [results, began]: [Result[], number] = [[], Date.now()];
    await supervise(file, timeoutMs, (result) => results.push(result));
    console.log(colors.bold(file) + took(Date.now() - began));
    for (const result of results) record(file, result);
  }
}

/** Done ahead of a full run, since a slow download must not count against a test's time. */
function installPrograms(): void {
  for (const name of ['nats-server', 'kube-apiserver', 'helm', 'prometheus'] as const) {
    try {
      program(name);
    } catch {
      // Each test that needs the program says so.
    }
  }
}

const files = readdirSync(values.root, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.test.ts'))
  .map((file) => relative('.', join(values.root, file)))
  .sort();
const chosen = files.filter((file) => filters.length === 0 || filters.some((filter) => file.includes(filter)));

if (filters.length === 0) installPrograms();
for (const filter of filters.length > 0 ? filters : ['.test.ts']) {
  if (!files.some((file) => file.includes(filter)))
    record(filter, { name: `no test file matches "${filter}"`, outcome: 'failed' });
}
// Files with a lab mostly wait, and the others mostly compute, so one of each runs at a time.
const hasLab = (file: string) => /useLab|new Lab\b/.test(readFileSync(file, 'utf8'));
await Promise.all([runInTurn(chosen.filter(hasLab)), runInTurn(chosen.filter((file) => !hasLab(file)))]);

console.log(['', ...failures.map((failure) => `${MARKS.failed} ${failure}`)].join('\n'));
console.log(`${counts.passed} passed, ${counts.failed} failed${counts.skipped ? `, ${counts.skipped} skipped` : ''}`);
process.exitCode = counts.failed > 0 ? 1 : 0;
