// The commands that listen to a running ebb.
import { Option } from 'commander';
import type { EventsFlags, StatusFlags, TopFlags } from '../flags.ts';
import { contexts, natsOptions, output, since } from './options.ts';
import type { Declare } from './program.ts';

export function watching(command: Declare): void {
  const fleet = [
    contexts('only this cluster; may be repeated'),
    ...natsOptions('NATS server (default: every `ebb run` of yours here)'),
  ];

  command('top', "show the fleet's cost, nodes and commands, live", fleet, {
    'ebb top': 'on the machine of `ebb run`; q leaves',
    'ebb top --nats nats://hub:4222': 'a shared fleet',
    'ebb top --context eu | cat': 'one still picture',
  }).action(async (flags: TopFlags) => (await import('../top.ts')).top(flags));

  command('status', 'show what a running ebb sees and does', [...fleet, output], {
    'ebb status': 'on the machine of `ebb run`',
    'ebb status --nats nats://hub:4222 -o json': 'a shared fleet',
  }).action(async (flags: StatusFlags) => (await import('../status.ts')).status(flags));

  command(
    'events',
    'list what ebb decided, and how it went',
    [
      new Option('-f, --follow', 'go on with new events'),
      new Option('--since <when>', 'a duration or a time (default: 1h)').argParser(since),
      new Option('--node <name>', "only this node's").argParser((name) => name.replace(/^nodes?\//, '')),
      ...fleet,
      output,
    ],
    {
      'ebb events --follow': 'the last hour, and on from there',
      'ebb events --node node-7 --since 7d': 'what became of one node',
      'ebb events --context eu -o json': 'one object a line',
    },
  ).action(async (flags: EventsFlags) => (await import('../events.ts')).events(flags));
}
