// Takes all that is ebb's out of a pool or a group, and hands it back. It needs no fleet.
import type { Policy } from '../../protocol/cluster/facts.ts';
import { Failure } from '../../protocol/errors.ts';
import { GROUP_PREFIX } from '../../protocol/names.ts';
import { findLeftovers, noteGivenBack, undo, type Hands } from './undo.ts';

const MOST_ROUNDS = 20;
/** A running fleet takes a moment to hear of the release, and may still write meanwhile. */
const QUIET_MS = 1000;

type Release = {
  hands: Hands;
  pool: string;
  namespace: string;
  policy: Policy;
  dryRun: boolean;
  say: (line: string) => void;
};

/** The fence comes down last, so that Karpenter and ebb never act on the pool at once. */
export async function releasePool(job: Release): Promise<void> {
  const { hands, pool, dryRun, say } = job;
  if (pool.startsWith(GROUP_PREFIX)) return releaseGroup(job);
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
  job.say(
    `Nothing of ebb's is left in ${job.pool}. Take it out of the configuration, or \`ebb run\` will drain it again.`,
  );
}

/** Also a record that cannot be read: whoever releases a pool wants nothing of ebb's left in it. */
async function leftIn({ hands, pool, policy }: Release) {
  const { nodes, unreadable, replacements } = await findLeftovers(hands, pool, policy);
  return { nodes: [...nodes, ...unreadable], replacements };
}

async function preview(job: Release): Promise<void> {
  const { nodes, replacements } = await leftIn(job);
  for (const { name } of nodes) job.say(`Would take ebb's taints and record off node ${name}.`);
  for (const { name } of replacements) job.say(`Would delete replacement ${name} if it is empty.`);
}

async function cleanUp(job: Release, wasActive: boolean): Promise<void> {
  const [restored, deleted] = [new Set<string>(), new Set<string>()];
  for (let round = 0; ; round++) {
    const { nodes, replacements } = await leftIn(job);
    if (nodes.length + replacements.length === 0 && (round > 0 || !wasActive)) break;
    if (round === MOST_ROUNDS) {
      throw new Failure(`A running ebb keeps writing to the nodes of ${job.pool}. Stop it, and run the release again.`);
    }
    await noteGivenBack(job.hands, job.namespace, nodes, 'its pool was released');
    for (const name of await undo(job.hands, { nodes, replacements })) deleted.add(name);
    for (const { name } of nodes) restored.add(name);
    await job.hands.clock.sleep(QUIET_MS);
  }
  for (const name of restored) job.say(`Took ebb's taints and record off node ${name}.`);
  for (const name of deleted) job.say(`Deleted the idle replacement ${name}.`);
}
