// The commands that help to set ebb up.
import { Argument, Option } from 'commander';
import type { ConfigFlags, DoctorFlags } from '../flags.ts';
import { catalog, cluster, config, context, dryRun, kubeconfig, natsOptions, output } from './options.ts';
import type { Declare } from './program.ts';

export function setup(command: Declare): void {
  command(
    'doctor',
    'check access, permissions, versions, the fence, prices and NATS, and say how to mend each',
    [
      kubeconfig,
      context,
      new Option('--as <user>', "check with this user's permissions, as kubectl --as does"),
      config,
      cluster,
      catalog,
      dryRun('check only what `ebb run --dry-run` needs'),
      ...natsOptions('NATS server to check (default: whether a private one can be started)'),
      output,
    ],
    {
      'ebb doctor': 'the current cluster; nothing is changed',
      'ebb doctor --as system:serviceaccount:ebb:kube-ebb': "the chart's account",
    },
  ).action(async (flags: DoctorFlags) => (await import('../doctor/index.ts')).doctor(flags));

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
    (await import('../config.ts')).config(pool, paths, flags),
  );

  command('completion', "print a shell's completion script", [], {
    'source <(ebb completion bash)': 'in ~/.bashrc; zsh takes the same',
    'ebb completion fish | source': 'in config.fish',
  })
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(
      async (shell: 'bash' | 'zsh' | 'fish') =>
        void process.stdout.write((await import('../completion.ts')).SCRIPTS[shell]),
    );

  command(
    'permissions <roles>',
    'print the NATS permissions for roles, or for a listener, viewer or operator',
    [new Option('--cluster-name <name>', 'for this cluster alone (default: the fleet)')],
    { 'ebb permissions ingest,executor --cluster-name eu': "for one cluster's agent" },
  ).action(async (list: string, flags: { clusterName?: string }) =>
    (await import('../permissions.ts')).permissions(list, flags),
  );
}
