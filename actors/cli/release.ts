import type { Policy } from '../../protocol/cluster/facts.ts';
import { policyOf } from '../../protocol/config.ts';
import { BadInput, Failure } from '../../protocol/errors.ts';
import { GROUP_PREFIX } from '../../protocol/names.ts';
import { nodeEditor } from '../executor/api.ts';
import { karpenter } from '../executor/karpenter.ts';
import { findLeftovers, undo, type Hands } from '../executor/undo.ts';
import { loadConfig } from '../files/config.ts';
import { connect } from '../kubernetes/client.ts';
import { systemClock as clock } from '../runtime/clock.ts';
import type { ReleaseFlags } from './flags.ts';
import { say } from './terminal.ts';

const MOST_ROUNDS = 20;
/** A running fleet takes a moment to hear of the release, and may still write meanwhile. */
const QUIET_MS = 1000;

type Release = { hands: Hands; pool: string; policy: Policy; dryRun: boolean };

export async function release(name: string, flags: ReleaseFlags): Promise<void> {
  const policy = policyOf(await loadConfig(flags.config));
  const isGroup = name.startsWith(GROUP_PREFIX);
  if (isGroup && !policy.groups?.some(({ pool }) => pool.name === name)) {
    throw new BadInput(`There is no ${name} in the configuration. Pass the file that names it with --config.`);
  }
  const kube = connect(flags);
  const hands = { kube, clock, provider: karpenter(kube), editNode: nodeEditor(kube) };
  const job = { hands, pool: name, policy, dryRun: Boolean(flags.dryRun) };
  await (isGroup ? releaseGroup(job) : releasePool(job)).finally(() => kube.close());
}

/** The fence comes down last, so that Karpenter and ebb never act on the pool at once. */
async function releasePool(job: Release): Promise<void> {
  const { hands, pool, dryRun } = job;
  const { patch: wasActive } = await hands.provider.editPool(pool, 'standDown', dryRun);
  await (dryRun ? preview(job) : cleanUp(job, Boolean(wasActive)));
  const { patch, title } = await hands.provider.editPool(pool, 'handBack', dryRun);
  if (!patch) say(`${title} is not adopted.`);
  else if (dryRun) say(`Would release ${title} with this patch:\n${JSON.stringify(patch, null, 2)}`);
  else say(`Released ${title}. Karpenter is in charge of it again.`);
}

async function releaseGroup(job: Release): Promise<void> {
  if (job.dryRun) return preview(job);
  await cleanUp(job, false);
  say(`Nothing of ebb's is left in ${job.pool}. Take it out of the configuration, or \`ebb run\` will drain it again.`);
}

/** Also a record that cannot be read: whoever releases a pool wants nothing of ebb's left in it. */
async function leftIn({ hands, pool, policy }: Release) {
  const { nodes, unreadable, replacements } = await findLeftovers(hands, pool, policy);
  return { nodes: [...nodes, ...unreadable], replacements };
}

async function preview(job: Release): Promise<void> {
  const { nodes, replacements } = await leftIn(job);
  for (const { name } of nodes) say(`Would take ebb's taints and record off node ${name}.`);
  for (const { name } of replacements) say(`Would delete replacement ${name} if it is empty.`);
}

async function cleanUp(job: Release, wasActive: boolean): Promise<void> {
  const [restored, deleted] = [new Set<string>(), new Set<string>()];
  for (let round = 0; ; round++) {
    const { nodes, replacements } = await leftIn(job);
    if (nodes.length + replacements.length === 0 && (round > 0 || !wasActive)) break;
    if (round === MOST_ROUNDS) {
      throw new Failure(`A running ebb keeps writing to the nodes of ${job.pool}. Stop it, and run the release again.`);
    }
    for (const name of await undo(job.hands, { nodes, replacements })) deleted.add(name);
    for (const { name } of nodes) restored.add(name);
    await clock.sleep(QUIET_MS);
  }
  for (const name of restored) say(`Took ebb's taints and record off node ${name}.`);
  for (const name of deleted) say(`Deleted the idle replacement ${name}.`);
}
