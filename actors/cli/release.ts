import { policyOf } from '../../protocol/config.ts';
import { BadInput } from '../../protocol/errors.ts';
import { GROUP_PREFIX } from '../../protocol/names.ts';
import { nodeEditor } from '../executor/api.ts';
import { karpenter } from '../executor/karpenter.ts';
import { releasePool } from '../executor/release.ts';
import { loadConfig } from '../files/config.ts';
import { connect } from '../kubernetes/client.ts';
import { systemClock as clock } from '../runtime/clock.ts';
import type { ReleaseFlags } from './flags.ts';
import { say } from './terminal.ts';

export async function release(name: string, flags: ReleaseFlags): Promise<void> {
  const config = await loadConfig(flags.config);
  const kube = connect(flags);
  const policy = policyOf(config, kube.cluster);
  if (name.startsWith(GROUP_PREFIX) && !policy.groups?.some(({ pool }) => pool.name === name)) {
    throw new BadInput(`There is no ${name} in the configuration. Pass the file that names it with --config.`);
  }
  const hands = { kube, clock, provider: karpenter(kube), editNode: nodeEditor(kube) };
  const job = { hands, pool: name, namespace: config.namespace, policy, dryRun: Boolean(flags.dryRun), say };
  await releasePool(job).finally(() => kube.close());
}
