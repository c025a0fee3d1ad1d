// The program and its help. A command's own module is imported only when it runs, so that `--help` is instant.
import { createRequire } from 'node:module';
import { Command, type Option } from 'commander';
import { printableLines } from '../terminal.ts';

/** `examples` maps a command line to its effect. */
export type Declare = (
  usage: string,
  description: string,
  options: Option[],
  examples: Record<string, string>,
) => Command;

/** `name` is what the user typed: `ebb`, or `kubectl ebb`. `groups` declare the commands under each heading. */
export function createProgram(name: string, groups: Record<string, (command: Declare) => void>): Command {
  const named = (text: string) => text.replace(/\bebb(?= )/g, name);
  const program = new Command(name)
    .description('Removes expired, drifted, empty and underused Kubernetes nodes, without hurting workloads.')
    .version((createRequire(import.meta.url)('kube-ebb/package.json') as { version: string }).version)
    .configureOutput({ outputError: (text, write) => write(printableLines(text.replace(/^error:/, 'ebb:'))) })
    .configureHelp({ subcommandTerm: (command) => `${command.name()} ${command.usage().replace(/\[options] ?/, '')}` })
    .showHelpAfterError('Add --help for usage.')
    .exitOverride()
    .addHelpText('after', named('\nStart with `ebb plan`, which only reads. `ebb COMMAND --help` has examples.'));

  const command: Declare = (usage, description, options, examples) => {
    const rows = Object.entries(examples).map(([line, effect]) => ({ line: named(line), effect }));
    const width = Math.max(...rows.map(({ line }) => line.length));
    const lines = rows.map(({ line, effect }) => `  ${line.padEnd(width)}  # ${effect}`);
    const declared = program.command(usage).description(description);
    for (const option of options) declared.addOption(option);
    return declared.addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
  };
  for (const [heading, declare] of Object.entries(groups)) {
    program.commandsGroup(heading);
    declare(command);
  }
  return program.helpCommand(true);
}
