// For each safeguard, finds a seed that breaks a guarantee without it and none with it. `run.ts` starts it.
import { readFileSync, writeFileSync } from 'node:fs';
import { runSeed } from '../seed.ts';
import { SAFEGUARDS } from './list.ts';

const MOST_SEEDS = 2000;
/** The seed that last showed each, which is tried first. A change to ebb can change what a seed does. */
const SHOWN_BY = 'test/simulation/safeguards/seeds.json';
const shownBy = JSON.parse(readFileSync(SHOWN_BY, 'utf8'));

async function violationOf(seed, takenOut) {
  Object.assign(globalThis, { takenOut });
  return (await runSeed(seed)).violation;
}

async function shows(seed, name) {
  const violation = await violationOf(seed, name);
  if (!violation?.startsWith('guarantee') || (await violationOf(seed, undefined))) return false;
  console.log(`noticed ${name}\n        seed ${seed}: ${violation}`);
  writeFileSync(SHOWN_BY, `${JSON.stringify(Object.assign(shownBy, { [name]: seed }), null, 2)}\n`);
  return true;
}

Error.stackTraceLimit = 0;
const filters = process.argv.slice(2);
const chosen = Object.keys(SAFEGUARDS).filter(
  (name) => filters.length === 0 || filters.some((one) => name.includes(one)),
);
const missed = new Set(chosen);
// Side by side, so that one which is hard to show keeps no other waiting.
for (let step = 0; step < MOST_SEEDS; step++) {
  for (const name of missed) if (await shows((shownBy[name] ?? 1) + step, name)) missed.delete(name);
}
for (const name of missed) console.log(`MISSED  ${name}`);
console.log(`${chosen.length - missed.size} of ${chosen.length} safeguards make the simulation fail when taken out.`);
process.exitCode = missed.size > 0 || chosen.length === 0 ? 1 : 0;
