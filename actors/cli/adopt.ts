import { karpenterV1 } from '../executor/karpenter-v1.ts';
import { loadConfig } from '../files/config.ts';
import { connect } from '../kubernetes/client.ts';
import type { AdoptFlags } from './flags.ts';
import { say } from './terminal.ts';

export async function adopt(pool: string, flags: AdoptFlags): Promise<void> {
  await loadConfig(flags.config);
  const kube = connect(flags);
  const change = await karpenterV1(kube)
    .handOver(pool, 'adopt', flags.dryRun)
    .finally(() => kube.close());
  if (!change) return say(`NodePool ${pool} is already adopted.`);
  if (flags.dryRun) return say(`Would adopt NodePool ${pool} with this patch:\n${JSON.stringify(change, null, 2)}`);
  say(
    `Adopted NodePool ${pool}. Karpenter no longer consolidates it or replaces its drifted nodes; \`ebb run\` does.\n` +
      'If the pool is deployed from a manifest, add the annotation kube-ebb.io/adopted: "true" and the budget nodes: "0"\n' +
      `there too, or the next sync undoes this. \`ebb release ${pool}\` gives the pool back.`,
  );
}
