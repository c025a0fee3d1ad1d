import { Failure } from '../../protocol/errors.ts';
import { nodeEditor } from '../executor/api.ts';
import { karpenterV1 } from '../executor/karpenter-v1.ts';
import { findLeftovers, undo, type Hands } from '../executor/undo.ts';
import { loadConfig } from '../files/config.ts';
import { connect } from '../kubernetes/client.ts';
import { systemClock as clock } from '../runtime/clock.ts';
import type { ReleaseFlags } from './flags.ts';
import { say } from './terminal.ts';

const MOST_ROUNDS = 20;
/** A running fleet takes a moment to hear of the release, and may still write meanwhile. */
const QUIET_MS = 1000;

export async function release(pool: string, flags: ReleaseFlags): Promise<void> {
  await loadConfig(flags.config);
  const kube = connect(flags);
  const hands = { kube, clock, provider: karpenterV1(kube), editNode: nodeEditor(kube) };
  await (flags.dryRun ? preview(hands, pool) : handBack(hands, pool)).finally(() => kube.close());
}

/** Also a record that cannot be read: whoever releases a pool wants nothing of ebb's left in it. */
async function leftIn(hands: Hands, pool: string) {
  const { nodes, unreadable, replacements } = await findLeftovers(hands, pool);
  return { nodes: [...nodes, ...unreadable], replacements };
}

async function preview(hands: Hands, pool: string): Promise<void> {
  const change = await hands.provider.handOver(pool, 'handBack', true);
  const { nodes, replacements } = await leftIn(hands, pool);
  for (const { name } of nodes) say(`Would take ebb's taints and record off node ${name}.`);
  for (const { name } of replacements) say(`Would delete replacement ${name} if it is empty.`);
  say(
    change ? `Would release NodePool ${pool} with this patch:\n${JSON.stringify(change, null, 2)}` : notAdopted(pool),
  );
}

/** The fence comes down last, so that Karpenter and ebb never act on the pool at once. */
async function handBack(hands: Hands, pool: string): Promise<void> {
  const wasActive = await hands.provider.handOver(pool, 'standDown');
  const [restored, deleted] = [new Set<string>(), new Set<string>()];
  for (let round = 0; ; round++) {
    const { nodes, replacements } = await leftIn(hands, pool);
    if (nodes.length + replacements.length === 0 && (round > 0 || !wasActive)) break;
    if (round === MOST_ROUNDS) {
      throw new Failure(`A running ebb keeps writing to the nodes of ${pool}. Stop it, and run the release again.`);
    }
    for (const name of await undo(hands, { nodes, replacements })) deleted.add(name);
    for (const { name } of nodes) restored.add(name);
    await clock.sleep(QUIET_MS);
  }
  for (const name of restored) say(`Took ebb's taints and record off node ${name}.`);
  for (const name of deleted) say(`Deleted the idle replacement ${name}.`);
  const change = await hands.provider.handOver(pool, 'handBack');
  say(change ? `Released NodePool ${pool}. Karpenter is in charge of it again.` : notAdopted(pool));
}

const notAdopted = (pool: string) => `NodePool ${pool} is not adopted.`;
