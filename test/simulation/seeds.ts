// Runs the seeds that its flags name, and counts what happened in them. `run.ts` starts it.
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { NOW } from '../support/objects.ts';
import { runSeed } from './seed.ts';

/** Backoffs keep a handful of nodes far below this, unless the executor is spinning. */
const MOST_GIVEN_BACK = 100;

const text = { type: 'string' };
const { values } = parseArgs({ options: { seeds: text, from: text, seed: text } });
const whole = z.coerce.number().int().positive();
const flags = z.object({ seeds: whole.default(200), from: whole.default(1), seed: whole.optional() }).safeParse(values);
if (!flags.success) {
  console.error(`--${String(flags.error.issues[0].path[0])} takes a whole number above 0.`);
  process.exit(2);
}
const { seed: replayed, from = replayed, seeds = 1 } = flags.data.seed ? { seed: flags.data.seed } : flags.data;

// Aborts and refusals are errors too, and their stacks would take a third of the time.
if (!replayed) Error.stackTraceLimit = 0;
const totals = { seeds: 0, failed: 0, hours: 0, faults: 0, commands: 0, evictions: 0, removed: 0, givenBack: 0 };
for (let seed = from; seed < from + seeds; seed++) {
  const { simulation, violation } = await runSeed(seed);
  const { trace, clock, heard, writes } = simulation;
  if (replayed) console.log(trace.join('\n'));
  const givenBack = heard.progress.filter(({ outcome }) => outcome === 'kept').length;
  const fault = violation ?? (givenBack > MOST_GIVEN_BACK && `nodes were given back ${givenBack} times`);
  if (fault) console.log(`seed ${seed}: ${fault}`);
  const count = (verb, plural) => writes.filter((one) => one.caller.verb === verb && one.plural === plural).length;
  totals.seeds++;
  totals.failed += fault ? 1 : 0;
  totals.hours += (clock.now() - NOW) / 3_600_000;
  totals.faults += trace.filter((line) => /^[\d. ]+[!*]/.test(line)).length;
  totals.commands += heard.decision.length;
  totals.evictions += count('evict', 'pods');
  totals.removed += heard.progress.filter(({ outcome }) => outcome === 'removed').length;
  totals.givenBack += givenBack;
  if (totals.seeds % 500 === 0) console.error(`${totals.seeds} seeds so far, ${totals.failed} failed`);
}
const { user, system } = process.cpuUsage();
console.log(
  `${totals.seeds} seeds, ${totals.failed} failed, ${Math.round((user + system) / 1000 / totals.seeds)} ms of CPU each. ` +
    `In ${totals.hours.toFixed(1)} virtual hours: ${totals.faults} faults and outside changes, ${totals.commands} commands, ` +
    `${totals.evictions} evictions, ${totals.removed} nodes removed, ${totals.givenBack} given back.`,
);
process.exitCode = totals.failed > 0 ? 1 : 0;
