import { BadInput } from '../../protocol/errors.ts';
import { GROUP_PREFIX } from '../../protocol/names.ts';
import { karpenter } from '../executor/karpenter.ts';
import { loadConfig } from '../files/config.ts';
import { connect } from '../kubernetes/client.ts';
import type { AdoptFlags } from './flags.ts';
import { say } from './terminal.ts';

export async function adopt(pool: string, flags: AdoptFlags): Promise<void> {
  await loadConfig(flags.config);
  if (pool.startsWith(GROUP_PREFIX)) {
    throw new BadInput('A group of plain nodes needs no adopting. List it under "groups" in the configuration.');
  }
  const kube = connect(flags);
  const { patch, title, manifest } = await karpenter(kube)
    .editPool(pool, 'adopt', flags.dryRun)
    .finally(() => kube.close());
  if (!patch) return say(`${title} is already adopted.`);
  if (flags.dryRun) return say(`Would adopt ${title} with this patch:\n${JSON.stringify(patch, null, 2)}`);
  say(
    `Adopted ${title}. Karpenter no longer consolidates it or replaces its drifted nodes; \`ebb run\` does.\n` +
      `If the pool is deployed from a manifest, put ${manifest}\n` +
      `there too, or the next sync undoes this. \`ebb release ${pool}\` gives the pool back.`,
  );
}
