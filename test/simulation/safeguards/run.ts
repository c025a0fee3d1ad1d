// usage: npm run safeguards [-- FILTER...]   Takes out each safeguard in turn, and looks for a seed that then fails.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { SAFEGUARDS } from './list.ts';

const MOST_SEEDS = 2000;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function simulate(edits, ...flags) {
  const { stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', import.meta.resolve('./patch.mjs'), '--import', 'tsx', here('../run.ts'), ...flags],
    { env: { ...process.env, EBB_EDITS: JSON.stringify(edits) }, encoding: 'utf8' },
  );
  const [line, seed] = /^seed (\d+): guarantee .*/m.exec(stdout) ?? [];
  return { line, seed, output: (stdout + stderr).trim() };
}

function attempt(edits) {
  const stale = edits.find(([file, from]) => readFileSync(here(`../../../${file}`), 'utf8').split(from).length !== 2);
  if (stale) return { says: `${stale[0]} does not hold this exactly once: ${stale[1]}` };
  const { line, seed, output } = simulate(edits, '--bail', '--seeds', `${MOST_SEEDS}`);
  if (!line) return { says: output };
  if (simulate([], '--seed', seed).line) return { says: `seed ${seed} fails with the safeguard too` };
  return { noticed: true, says: line };
}

const filters = process.argv.slice(2);
const chosen = Object.entries(SAFEGUARDS).filter(
  ([name]) => filters.length === 0 || filters.some((filter) => name.includes(filter)),
);
let missed = 0;
for (const [name, edits] of chosen) {
  const { noticed, says } = attempt(edits);
  if (!noticed) missed++;
  console.log(`${noticed ? 'noticed' : 'MISSED '} ${name}\n          ${says}`);
}
console.log(`${chosen.length - missed} of ${chosen.length} safeguards make the simulation fail when taken out.`);
process.exitCode = missed > 0 || chosen.length === 0 ? 1 : 0;
