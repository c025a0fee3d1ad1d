// The commands that change a cluster.
import { Option, type Command } from 'commander';
import type { AdoptFlags, PauseFlags, ReleaseFlags, RunFlags } from '../flags.ts';
import {
  catalog,
  clusters,
  config,
  context,
  dryRun,
  kubeconfig,
  natsOptions,
  ROLES,
  roles,
  workers,
} from './options.ts';
import type { Declare } from './program.ts';

export function acting(command: Declare): void {
  command(
    'adopt <pool>',
    "let ebb remove a pool's nodes, and stop Karpenter from doing so",
    [
      kubeconfig,
      context,
      config,
      dryRun('show the change without making it'),
      new Option('-y, --yes', 'do not ask, even on a terminal'),
      new Option('-o, --output <format>', 'json and yaml change nothing, and print a patch for Git')
        .choices(['text', 'json', 'yaml'])
        .default('text'),
    ],
    {
      'ebb adopt default': 'the NodePool or Provisioner "default"; shows the change first',
      'ebb adopt default -o yaml > adopt.yaml': 'for Kustomize, or kubectl patch --type merge',
    },
  ).action(async (pool: string, flags: AdoptFlags) => (await import('../adopt.ts')).adopt(pool, flags));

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
  ).action(async (flags: RunFlags) => (await import('../run.ts')).run(flags));

  const whereToPause = [
    ...clusters,
    config,
    new Option('--fleet', "every cluster, through NATS and with ebb's own credentials; --nats implies it").conflicts([
      'kubeconfig',
      'allContexts',
    ]),
    ...natsOptions('NATS server for --fleet (default: every `ebb run` of yours here)'),
  ];
  const pausing =
    (action: 'pause' | 'resume') => async (pool: string | undefined, flags: PauseFlags, given: Command) => {
      // EBB_NATS does not imply it, or a pause would go elsewhere than it seems to.
      const fleet = flags.fleet ?? given.getOptionValueSource('nats') === 'cli';
      return (await import('../pause/index.ts')).pauseOrResume(action, pool, { ...flags, fleet });
    };

  const pause = command(
    'pause [pool]',
    'start nothing more in a pool, a cluster or the fleet, and undo what is under way',
    [new Option('-m, --message <text>', 'why, for whoever finds it paused'), ...whereToPause],
    {
      'ebb pause -m "incident 42"': 'the current cluster; needs no running ebb',
      'ebb pause default': 'one pool',
      'ebb pause --fleet': 'every cluster that answers; names those that do not',
    },
  ).action(pausing('pause'));

  const resume = command('resume [pool]', "lift a pause, or a halt of ebb's own", whereToPause, {
    'ebb resume': 'the current cluster; its paused pools stay paused',
    'ebb resume default': 'one pool',
    'ebb resume --fleet': 'what `ebb pause --fleet` paused',
  }).action(pausing('resume'));

  // A hub's pods set this variable, which must not rule out `--fleet --context` there.
  for (const each of [pause, resume]) each.on('option:fleet', () => delete process.env.EBB_KUBECONFIG_DIR);

  command(
    'release <pool>',
    'give a pool back to Karpenter, and undo what ebb had under way in it',
    [kubeconfig, context, config, dryRun('show the change without making it')],
    {
      'ebb release default': 'works whether or not ebb is running',
      'ebb release group/workers --config ebb.yaml': 'cleans up a group of plain nodes',
    },
  ).action(async (pool: string, flags: ReleaseFlags) => (await import('../release.ts')).release(pool, flags));
}
