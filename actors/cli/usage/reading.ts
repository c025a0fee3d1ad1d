// The commands that only read a cluster or a dump.
import { Option } from 'commander';
import { BadInput } from '../../../protocol/errors.ts';
import type { DumpFlags, ExplainFlags, PlanFlags } from '../flags.ts';
import {
  catalog,
  cluster,
  config,
  context,
  count,
  detail,
  formats,
  kubeconfig,
  now,
  output,
  workers,
} from './options.ts';
import type { Declare } from './program.ts';

export function reading(command: Declare): void {
  const question = [kubeconfig, context, config, cluster, catalog, now, workers];

  command(
    'plan [paths...]',
    'show which nodes ebb would remove, and what that saves',
    [
      ...question,
      formats('json', 'yaml', 'html'),
      detail,
      new Option('--waves <n>', 'stop after this many waves').argParser(count(1_000_000)),
    ],
    {
      'ebb plan': 'the current cluster; nothing is changed',
      'ebb plan cluster.json --catalog prices.csv': 'a dump, at your own prices',
      'ebb plan -o html > plan.html': 'one page to send to a colleague',
      'ebb dump | ebb plan - -o json': 'standard input',
    },
  ).action(async (paths: string[], flags: PlanFlags) => (await import('../plan.ts')).plan(paths, flags));

  command(
    'explain [node] [paths...]',
    'say whether a node could go with no replacement, and if not, why',
    [new Option('--all', 'judge every node'), ...question, output, detail],
    {
      'ebb explain node-7': 'one node of the current cluster',
      'ebb explain --all cluster.json': 'every node of a dump',
    },
  ).action(async (first: string | undefined, rest: string[], flags: ExplainFlags) => {
    if (first === undefined && !flags.all) throw new BadInput('Name a node to explain, or pass --all.');
    const { explain } = await import('../explain.ts');
    return flags.all
      ? explain(undefined, first === undefined ? [] : [first, ...rest], flags)
      : explain(first, rest, flags);
  });

  command('dump', 'write the cluster as a List with only the fields that ebb reads', [kubeconfig, context, config], {
    'ebb dump > cluster.json': 'holds no environment values, commands or secrets',
  }).action(async (flags: DumpFlags) => (await import('../dump.ts')).dump(flags));
}
