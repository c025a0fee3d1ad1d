// usage: npm run safeguards [-- FILTER...]   Takes out each safeguard in turn, and looks for a seed that then fails.
import { readFileSync, writeFileSync } from 'node:fs';
import { pathOf, runCompiled } from '../compile.ts';
import { SAFEGUARDS } from './list.ts';

const MOST_SEEDS = 3000;
/** The seed that last showed each. A change to ebb changes what a seed does, so the search goes on from there. */
const SHOWN_BY = pathOf('test/simulation/safeguards/seeds.json');
const shownBy = JSON.parse(readFileSync(SHOWN_BY, 'utf8'));

async function simulate(edits, from, seeds) {
  const { stdout, stderr } = await runCompiled(['--bail', '--from', `${from}`, '--seeds', `${seeds}`], { edits });
  const [line, seed] = /^seed (\d+): guarantee .*/m.exec(stdout) ?? [];
  return { says: line ?? (stdout + stderr).trim(), seed };
}

async function attempt(edits, from) {
  const stale = edits.find(([file, text]) => readFileSync(pathOf(file), 'utf8').split(text).length !== 2);
  if (stale) return { says: `${stale[0]} does not hold this exactly once: ${stale[1]}` };
  const found = await simulate(edits, from, MOST_SEEDS);
  const failsAnyway = found.seed && (await simulate([], found.seed, 1)).seed;
  return failsAnyway ? { says: `seed ${found.seed} fails with the safeguard too` } : found;
}

const filters = process.argv.slice(2);
const chosen = Object.entries(SAFEGUARDS).filter(
  ([name]) => filters.length === 0 || filters.some((filter) => name.includes(filter)),
);
let missed = 0;
for (const [name, edits] of chosen) {
  const { seed, says } = await attempt(edits, shownBy[name] ?? 1);
  console.log(`${seed ? 'noticed' : 'MISSED '} ${name}\n          ${says}`);
  if (seed) writeFileSync(SHOWN_BY, `${JSON.stringify(Object.assign(shownBy, { [name]: Number(seed) }), null, 2)}\n`);
  else missed++;
}
console.log(`${chosen.length - missed} of ${chosen.length} safeguards make the simulation fail when taken out.`);
process.exitCode = missed > 0 || chosen.length === 0 ? 1 : 0;
