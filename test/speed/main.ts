// usage: npm run bench [-- --seed N --keep FOLDER ROW...]   Times what users call, and prints it beside the targets.
import { parseArgs } from 'node:util';
import { runMain } from '../../deploy/lab/main.ts';
import { Scope } from '../../deploy/lab/scope.ts';
import { BadInput } from '../../protocol/errors.ts';
import { dumpsIn } from './dumps.ts';
import { ROWS } from './rows.ts';

const figure = (value: number, unit: string) =>
  `${value.toLocaleString('en-US', { maximumFractionDigits: value < 20 ? 1 : 0 })} ${unit}`.trim().replace(' %', '%');

await runMain(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { seed: { type: 'string', default: '1' }, keep: { type: 'string' } },
  });
  const unknown = positionals.find((name) => !Object.hasOwn(ROWS, name));
  if (unknown) throw new BadInput(`"${unknown}" is not one of ${Object.keys(ROWS).join(', ')}.`);
  if (!/^\d+$/.test(values.seed)) throw new BadInput('--seed takes a whole number.');

  const scope = new Scope();
  const dumpOf = dumpsIn(values.keep ?? scope.folder, Number(values.seed));
  console.log('| Through | Measured | At most | Met |\n| --- | --- | --- | --- |');
  try {
    for (const name of positionals.length > 0 ? positionals : Object.keys(ROWS)) {
      for await (const [what, measured, most, unit] of ROWS[name](dumpOf))
        console.log(
          `| ${what} | ${figure(measured, unit)} | ${figure(most, unit)} | ${measured <= most ? 'yes' : '**no**'} |`,
        );
    }
  } finally {
    await scope.close();
  }
});
