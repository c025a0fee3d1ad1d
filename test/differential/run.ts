// usage: npm run differential [-- --seed N --clusters N --shrink fit|score|none]
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { compare, type Difference, Tally } from './compare.ts';
import { generate, isProbe, type Scenario } from './generate.ts';
import { RealScheduler } from './real-scheduler.ts';
import { shrink } from './shrink.ts';

const PROBES_PER_CLUSTER = 40;
const LEAST_SHARE_FORESEEN = 0.95;

const flags = { seed: { type: 'string' }, clusters: { type: 'string' }, shrink: { type: 'string' } } as const;
const options = z
  .object({
    seed: z.coerce.number().int().default(1),
    clusters: z.coerce.number().int().positive().default(100),
    shrink: z.enum(['fit', 'score', 'none']).default('fit'),
  })
  .parse(parseArgs({ options: flags }).values);

async function writeSmallCase(real: RealScheduler, scenario: Scenario, { about, probe }: Difference) {
  const isAlike = (other: Difference) => other.about === about && other.probe === probe;
  // A cut that leaves an invalid object is refused by the API server, and so is not kept.
  const stillFails = (objects) =>
    compare(real, { ...scenario, objects }).then(
      (differences) => differences.some(isAlike),
      () => false,
    );
  const ofOtherProbe = (each) => /^probe-\d+/.exec(each.metadata.name)?.some((name) => name !== probe);
  const items = await shrink(
    scenario.objects.filter((each) => !ofOtherProbe(each)),
    (objects) => objects.some(isProbe) && stillFails(objects),
  );
  const file = join(mkdtempSync(join(tmpdir(), 'ebb-differential-')), 'case.json');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2));
  console.log(`Shrunk to ${items.length} objects, scored as ${scenario.scoring}: ${file}`);
}

const [real, tally] = [new RealScheduler(), new Tally()];
await real.start();
try {
  for (let seed = options.seed; seed < options.seed + options.clusters; seed++) {
    const scenario = generate(seed, PROBES_PER_CLUSTER);
    const differences = await compare(real, scenario, tally);
    console.log(`seed ${seed}: ${differences.length} differences`);
    for (const { probe, message } of differences) console.log(`  ${probe}: ${message}`);
    const first = differences.find(({ about }) => about === options.shrink);
    if (!first) continue;
    await writeSmallCase(real, scenario, first);
    break;
  }
} finally {
  await real.stop();
}

const percent = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;
const { questions, refusals, disagreements, choices, choicesForeseen, choicesByLuck } = tally;
console.table(tally.refusalsByFilter);
console.log(
  `Fit: ${disagreements} disagreements in ${questions} questions, ${percent(refusals, questions)} of them refusals.`,
);
console.log(
  `In ${tally.ambiguous} more, on which releases differ, ebb alone refused ${tally.ambiguousRefusedByEbbAlone}.`,
);
console.log(
  `Scoring: ${choicesForeseen} of ${choices} choices foreseen (${percent(choicesForeseen, choices)}); ` +
    `picking at random would give ${percent(choicesByLuck, choices)}.`,
);
process.exitCode = disagreements === 0 && choicesForeseen >= LEAST_SHARE_FORESEEN * choices ? 0 : 1;
