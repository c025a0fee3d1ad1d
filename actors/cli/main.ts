#!/usr/bin/env node
import { basename } from 'node:path';
import { CommanderError } from 'commander';
import { Failure } from '../../protocol/errors.ts';
import { note } from './terminal.ts';
import { acting } from './usage/acting.ts';
import { createProgram } from './usage/program.ts';
import { reading } from './usage/reading.ts';
import { setup } from './usage/setup.ts';
import { watching } from './usage/watching.ts';

const [, path = '', ...typed] = process.argv;
const calledAs = basename(path);
/** kubectl runs a plugin as kubectl-ebb, and asks kubectl_complete-ebb for its completions. */
const words = calledAs === 'kubectl_complete-ebb' ? ['__complete', ...typed] : typed;

const program = createProgram(calledAs === 'kubectl-ebb' ? 'kubectl ebb' : 'ebb', {
  'Look, changing nothing:': reading,
  'Act:': acting,
  'Watch:': watching,
  'Set up:': setup,
});

async function main(): Promise<void> {
  if (words[0] !== '__complete') await program.parseAsync(words, { from: 'user' });
  else process.stdout.write(await (await import('./completion.ts')).complete(program, words.slice(1)));
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const text = error instanceof Failure ? error.message : `this is a bug: ${(error as Error).stack ?? String(error)}`;
  note(text);
  return error instanceof Failure ? error.exitStatus : 1;
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // `| head` has all that it wanted, but a release must still finish, and a failure keep its status.
  if (error.code !== 'EPIPE') process.exit(report(new Failure(`Cannot write the output: ${error.message}.`)));
});
// Losing the log must not stop a drain half way.
process.stderr.on('error', () => {});

await main().catch((error: unknown) => (process.exitCode = report(error)));
