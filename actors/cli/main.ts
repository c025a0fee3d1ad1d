#!/usr/bin/env node
// Declares the commands. Each one's module is imported only when it runs, so that `--help` is instant.
import { createRequire } from 'node:module';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { BadInput, Failure } from '../../protocol/errors.ts';
import type { Role } from '../../protocol/events.ts';
import type {
  AdoptFlags,
  ConfigFlags,
  DoctorFlags,
  DumpFlags,
  ExplainFlags,
  PauseFlags,
  PlanFlags,
  ReleaseFlags,
  RunFlags,
  StatusFlags,
} from './flags.ts';
import { printableLines } from './terminal.ts';

const ROLES: Role[] = ['ingest', 'selectors', 'executor', 'monitor'];

const count = (most: number) => (text: string) => {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
};

function time(text: string): number {
  const day = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.exec(text)?.[1];
  // Date.parse takes the 30th of February for a day in March.
  if (day && new Date(day).toJSON()?.startsWith(day) && !Number.isNaN(Date.parse(text))) return Date.parse(text);
  throw new InvalidArgumentError('Give a time with its zone, such as 2026-03-01T09:00:00Z.');
}

function roles(text: string): Role[] {
  const names = text.split(',').map((name) => name.trim());
  if (names.every((name) => ROLES.includes(name as Role))) return ROLES.filter((role) => names.includes(role));
  throw new InvalidArgumentError(`Choose from ${ROLES.join(', ')}, separated by commas.`);
}

const repeated = (value: string, earlier: string[] = []) => [...new Set([...earlier, value])];

const kubeconfig = new Option('--kubeconfig <file>', 'kubeconfig (default: $KUBECONFIG, ~/.kube/config, in-cluster)');
const context = new Option('--context <name>', 'kubeconfig context (default: the current one)');
const contexts = (help: string) => new Option('--context <name>', help).argParser(repeated);
const cluster = new Option('--cluster <name>', "the cluster's name in the configuration (default: its context's)");
const clusters = [
  kubeconfig,
  contexts('kubeconfig context; repeat it for several clusters'),
  new Option('--all-contexts', 'every context of the kubeconfig').conflicts('context'),
  new Option('--kubeconfig-dir <folder>', 'a cluster for each kubeconfig in it, named after the file')
    .env('EBB_KUBECONFIG_DIR')
    .conflicts(['kubeconfig', 'context', 'allContexts']),
];
const config = new Option('--config <file>', "ebb's YAML configuration").env('EBB_CONFIG');
const catalog = new Option(
  '--catalog <file>',
  'instance types and prices, as a file or URL (default: built-in AWS)',
).env('EBB_CATALOG');
const now = new Option('--now <time>', 'judge ages and schedules at this time').argParser(time);
const workers = new Option('--workers <n>', 'simulation threads').argParser(count(256));
const formats = (...names: string[]) =>
  new Option('-o, --output <format>', 'output format').choices(['text', ...names]).default('text');
const output = formats('json', 'yaml');
const detail = new Option('--detail', 'list every node and pod, not only the summary');
const natsOptions = (help: string) => [
  new Option('--nats <url>', help).env('EBB_NATS'),
  new Option('--nats-creds <file>', 'NATS credentials, as a .creds file').env('EBB_NATS_CREDS'),
  new Option('--nats-ca <file>', "authority of the NATS server's certificate").env('EBB_NATS_CA'),
  new Option('--nats-cert <file>', 'client certificate for NATS').env('EBB_NATS_CERT'),
  new Option('--nats-key <file>', "that certificate's key").env('EBB_NATS_KEY'),
];
const dryRun = (help: string) => new Option('--dry-run', help);

const program = new Command('ebb')
  .description('Removes expired, drifted, empty and underused Kubernetes nodes, without hurting workloads.')
  .version((createRequire(import.meta.url)('kube-ebb/package.json') as { version: string }).version)
  .configureOutput({ outputError: (text, write) => write(printableLines(text.replace(/^error:/, 'ebb:'))) })
  .showHelpAfterError('Add --help for usage.')
  .exitOverride()
  .addHelpText('after', '\nStart with `ebb plan`, which only reads. `ebb COMMAND --help` has examples.');

function command(usage: string, description: string, options: Option[], examples: Record<string, string>): Command {
  const width = Math.max(...Object.keys(examples).map((example) => example.length));
  const lines = Object.entries(examples).map(([example, effect]) => `  ${example.padEnd(width)}  # ${effect}`);
  const declared = program.command(usage).description(description);
  for (const option of options) declared.addOption(option);
  return declared.addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
}

command(
  'plan [paths...]',
  'show which nodes ebb would remove, and what that saves',
  [
    kubeconfig,
    context,
    config,
    cluster,
    catalog,
    now,
    workers,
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
).action(async (paths: string[], flags: PlanFlags) => (await import('./plan.ts')).plan(paths, flags));

command(
  'explain [node] [paths...]',
  'say whether a node could go with no replacement, and if not, why',
  [
    new Option('--all', 'judge every node'),
    kubeconfig,
    context,
    config,
    cluster,
    catalog,
    now,
    workers,
    output,
    detail,
  ],
  { 'ebb explain node-7': 'one node of the current cluster', 'ebb explain --all cluster.json': 'every node of a dump' },
).action(async (first: string | undefined, rest: string[], flags: ExplainFlags) => {
  if (first === undefined && !flags.all) throw new BadInput('Name a node to explain, or pass --all.');
  const { explain } = await import('./explain.ts');
  return flags.all
    ? explain(undefined, first === undefined ? [] : [first, ...rest], flags)
    : explain(first, rest, flags);
});

command(
  'config [pool] [paths...]',
  'check the configuration, and show the settings in force and where each came from',
  [kubeconfig, context, config, cluster, output, new Option('--schema', "print the file's JSON Schema")],
  {
    'ebb config --config ebb.yaml': 'check the file; reads no cluster',
    'ebb config default --config ebb.yaml': 'for a pool of the current cluster',
    'ebb config gpu --cluster prod-eu --config ebb.yaml': 'from the file alone',
  },
).action(async (pool: string | undefined, paths: string[], flags: ConfigFlags) =>
  (await import('./config.ts')).config(pool, paths, flags),
);

command('dump', 'write the cluster as a List with only the fields that ebb reads', [kubeconfig, context, config], {
  'ebb dump > cluster.json': 'holds no environment values, commands or secrets',
}).action(async (flags: DumpFlags) => (await import('./dump.ts')).dump(flags));

command(
  'adopt <pool>',
  "let ebb remove a pool's nodes, and stop Karpenter from doing so",
  [kubeconfig, context, config, dryRun('show the change without making it')],
  { 'ebb adopt default': 'opt the NodePool or Provisioner "default" in' },
).action(async (pool: string, flags: AdoptFlags) => (await import('./adopt.ts')).adopt(pool, flags));

command(
  'release <pool>',
  'give a pool back to Karpenter, and undo what ebb had under way in it',
  [kubeconfig, context, config, dryRun('show the change without making it')],
  {
    'ebb release default': 'works whether or not ebb is running',
    'ebb release group/workers --config ebb.yaml': 'cleans up a group of plain nodes',
  },
).action(async (pool: string, flags: ReleaseFlags) => (await import('./release.ts')).release(pool, flags));

command(
  'run',
  'watch clusters and remove nodes from their adopted pools',
  [
    ...clusters,
    new Option('--cluster-name <name>', "the one cluster's name in the fleet (default: its context's)")
      .env('EBB_CLUSTER_NAME')
      .conflicts(['kubeconfigDir', 'allContexts']),
    config,
    catalog,
    workers,
    dryRun('decide and report, but write nothing to any cluster'),
    ...natsOptions('NATS server to use (default: a private one on loopback)'),
    new Option('--roles <list>', `roles to run here (default: ${ROLES.join(',')})`).argParser(roles).env('EBB_ROLES'),
    new Option('--listen <[host:]port>', 'serve /metrics, /healthz and /readyz; a port alone is on loopback').env(
      'EBB_LISTEN',
    ),
    new Option('--log-level <level>', 'least to log').choices(['debug', 'info', 'warn', 'error']).default('info'),
    new Option('--log-format <format>', '(default: text on a terminal, else json)').choices(['text', 'json']),
  ],
  {
    'ebb run --dry-run': 'see what it would do',
    'ebb run --context eu --context us': 'two clusters',
    'ebb run --nats nats://hub:4222 --roles selectors': 'planning only; needs no kubeconfig',
  },
).action(async (flags: RunFlags) => (await import('./run.ts')).run(flags));

const whereToPause = [
  ...clusters,
  config,
  new Option('--fleet', "every cluster, through NATS and with ebb's own credentials; --nats implies it").conflicts([
    'kubeconfig',
    'allContexts',
  ]),
  ...natsOptions('NATS server for --fleet (default: every `ebb run` of yours here)'),
];
const pausing = (action: 'pause' | 'resume') => async (pool: string | undefined, flags: PauseFlags, given: Command) => {
  // EBB_NATS does not imply it, or a pause would go elsewhere than it seems to.
  const fleet = flags.fleet ?? given.getOptionValueSource('nats') === 'cli';
  return (await import('./pause/index.ts')).pauseOrResume(action, pool, { ...flags, fleet });
};

command(
  'pause [pool]',
  'start nothing more in a pool, a cluster or the fleet, and undo what is under way',
  [new Option('-m, --message <text>', 'why, for whoever finds it paused'), ...whereToPause],
  {
    'ebb pause -m "incident 42"': 'the current cluster; needs no running ebb',
    'ebb pause default': 'one pool',
    'ebb pause --fleet': 'every cluster that answers; names those that do not',
  },
).action(pausing('pause'));

command('resume [pool]', "lift a pause, or a halt of ebb's own", whereToPause, {
  'ebb resume': 'the current cluster; its paused pools stay paused',
  'ebb resume default': 'one pool',
  'ebb resume --fleet': 'what `ebb pause --fleet` paused',
}).action(pausing('resume'));

command(
  'doctor',
  'check access, permissions, versions, the fence, prices and NATS, and say how to mend each',
  [
    kubeconfig,
    context,
    new Option('--as <user>', "check with this user's permissions, as kubectl --as does"),
    config,
    catalog,
    dryRun('check only what `ebb run --dry-run` needs'),
    ...natsOptions('NATS server to check (default: whether a private one can be started)'),
    output,
  ],
  {
    'ebb doctor': 'the current cluster; nothing is changed',
    'ebb doctor --as system:serviceaccount:ebb:kube-ebb': "the chart's account",
  },
).action(async (flags: DoctorFlags) => (await import('./doctor/index.ts')).doctor(flags));

command(
  'status',
  'show what a running ebb sees and does',
  [
    contexts('only this cluster; may be repeated'),
    ...natsOptions('NATS server (default: every `ebb run` of yours here)'),
    output,
  ],
  { 'ebb status': 'on the machine of `ebb run`', 'ebb status --nats nats://hub:4222 -o json': 'a shared fleet' },
).action(async (flags: StatusFlags) => (await import('./status.ts')).status(flags));

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const text = error instanceof Failure ? error.message : `this is a bug: ${(error as Error).stack ?? String(error)}`;
  process.stderr.write(`ebb: ${printableLines(text)}\n`);
  return error instanceof Failure ? error.exitStatus : 1;
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // `ebb plan | head` has all that it wanted.
  process.exit(error.code === 'EPIPE' ? 0 : report(new Failure(`Cannot write the output: ${error.message}.`)));
});
// Losing the log must not stop a drain half way.
process.stderr.on('error', () => {});

await program.parseAsync().catch((error: unknown) => (process.exitCode = report(error)));
