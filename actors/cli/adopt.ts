import { createInterface } from 'node:readline/promises';
import { isDeepStrictEqual } from 'node:util';
import { BadInput, Failure } from '../../protocol/errors.ts';
import { GROUP_PREFIX } from '../../protocol/names.ts';
import { karpenter } from '../executor/karpenter.ts';
import { loadConfig } from '../files/config.ts';
import { connect, type Connection } from '../kubernetes/client.ts';
import type { AdoptFlags } from './flags.ts';
import { print } from './output.ts';
import { diffOf, gitOpsPatch } from './pool-change.ts';
import { bold, render, screenOf } from './report/screen.ts';
import { say } from './terminal.ts';

export async function adopt(name: string, flags: AdoptFlags): Promise<void> {
  await loadConfig(flags.config);
  if (name.startsWith(GROUP_PREFIX)) {
    throw new BadInput('A group of plain nodes needs no adopting. List it under "groups" in the configuration.');
  }
  const kube = connect(flags);
  await adoptPool(kube, name, flags).finally(() => kube.close());
}

async function adoptPool(kube: Connection, name: string, flags: AdoptFlags): Promise<void> {
  const edit = (dryRun: boolean) => karpenter(kube).editPool(name, 'adopt', dryRun);
  const preview = await edit(true);
  const { title, pool, patch, api } = preview;
  if (flags.output !== 'text') return print(flags, gitOpsPatch(pool, patch ?? api.asAdopted(pool)), () => '');
  if (!patch) return say(`${title} is already adopted.`);

  const diff = await diffOf(preview);
  const heading = ['Adopting ', bold(title), ' in ', bold(kube.cluster), ' makes this change:'];
  const effect = 'Karpenter then no longer consolidates it or replaces its drifted nodes; `ebb run` does.';
  process.stdout.write(render([[heading], diff, [[effect]]], screenOf(process.stdout)));
  if (flags.dryRun) return say('Nothing was changed.');
  if (process.stdin.isTTY && process.stdout.isTTY && !flags.yes) {
    if (!(await agrees('Adopt it?'))) throw new Failure('Nothing was changed.');
    if (!isDeepStrictEqual(await diffOf(await edit(true)), diff)) {
      throw new Failure(`${title} was edited meanwhile, so nothing was changed. Run the command again.`);
    }
  }
  await edit(false);
  say(
    `\nAdopted ${title}. \`ebb release ${name}\` gives it back.\n` +
      `If it is deployed from Git, commit what \`ebb adopt ${name} -o yaml\` prints, or the next sync undoes this.`,
  );
}

/** Ctrl-C and Ctrl-D mean no. */
async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`\n${question} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
