import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { runMain } from '../../deploy/lab/main.ts';
import { BadInput } from '../../protocol/errors.ts';
import { chart } from './chart.ts';
import { contest, type Rules } from './contest.ts';
import { Contender, Result } from './result.ts';
import { summary } from './summary.ts';
import { readFolder, readJson, writeFolder } from './workloads/folder.ts';
import { generate, WORKLOADS, type Parameters, type Workload } from './workloads/index.ts';

type Flags = Rules & Parameters & { contender?: Contender; out?: string; write?: string };

const REPORT_EVERY = 15;

const whole = (least: number, most: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
};

function workloadFor(source: string, parameters: Parameters): Workload {
  if (WORKLOADS.includes(source)) return generate(source, parameters);
  if (existsSync(source)) return readFolder(source);
  throw new BadInput(`"${source}" is neither a folder nor one of ${WORKLOADS.join(', ')}.`);
}

async function race(source: string, flags: Flags): Promise<void> {
  if (flags.contender === 'karpenter' && !process.env.KARPENTER_BIN) {
    throw new BadInput('Set KARPENTER_BIN to a Karpenter that was built with its kwok provider.');
  }
  const workload = workloadFor(source, flags);
  if (flags.write) return writeFolder(flags.write, workload);

  const out = flags.out ?? join('.race', workload.title.replace(/\W+/g, '-'));
  mkdirSync(out, { recursive: true });
  const everyone: Contender[] = process.env.KARPENTER_BIN ? Contender.options : ['ebb'];
  let conditions = '';
  for (const contender of flags.contender ? [flags.contender] : everyone) {
    console.error(`${contender}: loading ${workload.objects.length} objects`);
    let samples = 0;
    const result = await contest(contender, workload, flags, {
      log: (text) => writeFileSync(join(out, `${contender}.log`), text),
      sample({ at, cost, nodes, evictions }) {
        if (samples++ % REPORT_EVERY > 0) return;
        console.error(
          `${contender}: ${Math.round(at)} s, $${cost.toFixed(2)} an hour, ${nodes} nodes, ${evictions} evictions`,
        );
      },
    });
    writeFileSync(join(out, `${contender}.json`), JSON.stringify(result));
    conditions = result.conditions;
  }

  // An earlier run of the other contender counts too, so a slow one need not be repeated.
  const results = Contender.options
    .map((contender) => join(out, `${contender}.json`))
    .filter((file) => existsSync(file))
    .map((file) => readJson(file, Result))
    .filter((result) => result.conditions === conditions);
  writeFileSync(join(out, 'cost.svg'), chart(results));
  console.log(`\n${summary(results)}\n\nResults, logs and cost.svg are in ${out}`);
}

const command = new Command('npm run race --')
  .description('Lets ebb, and Karpenter where KARPENTER_BIN is set, shrink the same cluster, and scores both.')
  .argument('[workload]', `${WORKLOADS.join(', ')}, or a folder with cluster.json and catalog.json`, 'scale-in')
  .option('--nodes <n>', 'size of a generated cluster', whole(3, 5000), 200)
  .option('--seed <n>', 'seed of a generated cluster', whole(0, 2 ** 32), 1)
  .option('--seconds <n>', 'longest run of each contender', whole(1, 86_400), 1800)
  .option('--quiet <seconds>', 'end a run once nothing has changed for this long', whole(1, 86_400), 180)
  .option('--boot <seconds>', 'time for a machine to boot', whole(0, 3600), 30)
  .option('--pod-start <seconds>', 'time for a pod to become Ready', whole(0, 3600), 2)
  .option('--pod-stop <seconds>', 'time for a pod to stop', whole(0, 3600), 1)
  .addOption(new Option('--contender <name>', 'run only this one').choices(Contender.options))
  .option('--out <folder>', 'where results go (default: under .race/)')
  .option('--write <folder>', 'write the workload as files for `ebb plan`, and run nothing')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .action(race);

await runMain(() => command.parseAsync());
