// Takes back what ebb has under way, from the API alone: at a stop, without NATS, and for `ebb release`.
import type { NodeFact, PodFact } from '../../protocol/cluster/facts.ts';
import { DEFAULT_POLICY, EMPTY_MEMORY } from '../../protocol/cluster/state.ts';
import { groupOf } from '../../workers/rules/machines.ts';
import type { KubeClient } from '../kubernetes/client.ts';
import type { Clock } from '../runtime/clock.ts';
import {
  hasBegun,
  holdsNode,
  isTouched,
  listNodes,
  recordOf,
  retryConflicts,
  UNTOUCHED,
  type EditNode,
} from './api.ts';
import { podsOn } from './pods-on.ts';
import { inParallel, WIDTH } from './jobs.ts';
import { SETTLE_MS } from './limits.ts';
import { remember, saveMemory } from './memory.ts';
import type { Claim, Provider } from './provider.ts';
import { putBack } from './surge-api.ts';

const NOTE_ATTEMPTS = 4;

export type Hands = { kube: KubeClient; provider: Provider; editNode: EditNode; clock: Clock };

export type Leftovers = {
  /** With a taint or record of ebb's, and not being deleted. */
  nodes: NodeFact[];
  replacements: Claim[];
  /** Nodes whose record is damaged or from a later release. */
  unreadable: NodeFact[];
};

/** Deletes a replacement if it is empty and not `needed`, and otherwise makes it an ordinary node. Resolves to whether it went. */
export const discard = (
  { kube, provider, editNode, clock }: Hands,
  name: string,
  { needed = false } = {},
): Promise<boolean> =>
  retryConflicts(async () => {
    const claim = await provider.claim(name);
    if (!claim?.command || claim.deleting) return false;
    const { nodeName } = claim;
    if (!nodeName) {
      await provider.terminate(claim, claim.resourceVersion);
      return true;
    }
    const isEmpty = async () => {
      const now = clock.now();
      return !(await podsOn(kube, nodeName)).some((pod) => holdsNode(pod) || now < (pod.optOut?.until ?? 0));
    };
    const isFree = (node: NodeFact | undefined) => !node?.record && !node?.optOut;
    if (!needed && (await isEmpty())) {
      const node = await editNode(nodeName, (found) => (isFree(found) ? { drained: true } : undefined));
      await clock.sleep(SETTLE_MS);
      if (isFree(node) && (await isEmpty())) {
        await provider.terminate(claim);
        return true;
      }
    }
    await editNode(nodeName, (node) => (node.record ? undefined : UNTOUCHED));
    await provider.keep(claim);
    return false;
  });

/** Of one pool, or of the whole cluster. `policy` tells which plain nodes are in a group. */
export async function findLeftovers(
  { kube, provider }: Hands,
  pool?: string,
  policy = DEFAULT_POLICY,
): Promise<Leftovers> {
  // Claims first: a record is written before its claims, so none is found without its command.
  const claims = await provider.claims();
  const all = await listNodes(kube);
  const claimOf = new Map(claims.map((claim) => [claim.providerId || claim.name, claim]));
  const poolOf = (node: NodeFact) => claimOf.get(node.providerId)?.pool ?? node.pool ?? groupOf(node, policy)?.name;
  const live = all.filter((node) => isTouched(node) && !node.deleting && !claimOf.get(node.providerId)?.deleting);

  // A command that spans pools cannot go on without the part that is in this one.
  const commands = new Set([
    ...live.filter((node) => poolOf(node) === pool).map((node) => recordOf(node)?.id),
    ...claims.filter((claim) => claim.pool === pool).map((claim) => claim.command),
  ]);
  const isWanted = (itsPool: string | undefined, command: string | undefined) =>
    pool === undefined || itsPool === pool || (command !== undefined && commands.has(command));
  const nodes = live.filter((node) => isWanted(poolOf(node), recordOf(node)?.id));
  return {
    nodes: nodes.filter(({ record }) => record !== 'unreadable'),
    unreadable: nodes.filter(({ record }) => record === 'unreadable'),
    replacements: claims.filter((claim) => claim.command && !claim.deleting && isWanted(claim.pool, claim.command)),
  };
}

/**
 * Takes all of ebb's off a node that `isMeant`. Its surging pods go back first, while the record still tells of them,
 * and are what it resolves to.
 */
export async function giveBack(
  { kube, editNode }: Pick<Hands, 'kube' | 'editNode'>,
  name: string,
  isMeant: (node: NodeFact) => boolean,
): Promise<PodFact[]> {
  const mayGo = (node: NodeFact) => isMeant(node) && !node.deleting;
  const node = await editNode(name, (found) => (mayGo(found) && !recordOf(found)?.surging ? UNTOUCHED : undefined));
  if (!node || !mayGo(node) || !recordOf(node)?.surging) return [];
  const pods = (await podsOn(kube, name)).filter(({ surging }) => surging);
  await inParallel(pods, WIDTH, (pod) => putBack(kube, pod));
  await editNode(name, (found) => (mayGo(found) ? UNTOUCHED : undefined));
  return pods;
}

/** Comes before `undo`: once their taints are off, only this tells a successor that it has evictions from them to catch up with. */
export async function noteGivenBack({ kube, clock }: Hands, namespace: string, nodes: NodeFact[], why: string) {
  const begun = nodes.filter(hasBegun);
  if (begun.length === 0) return;
  const memory = begun.reduce((all, { uid }) => remember(all, 'givenBack', uid, why, clock.now()), EMPTY_MEMORY);
  // A ConfigMap that cannot be written must not keep the taints on.
  for (let left = NOTE_ATTEMPTS; left > 0; left--) {
    if ((await saveMemory(kube, namespace, memory, clock.now()).catch(() => undefined)) !== undefined) return;
  }
}

/** The commands that have evicted a pod whose successor is still to come, or to be bound. It may fit nowhere else. */
async function stillNeeded({ kube }: Hands, nodes: NodeFact[]): Promise<Set<string | undefined>> {
  const begun = nodes.filter((node) => hasBegun(node) && recordOf(node)?.launch.length);
  const needed = new Set<string | undefined>();
  if (begun.length === 0) return needed;
  await inParallel(begun, WIDTH, async (node) => {
    const pods = await podsOn(kube, node.name);
    if (pods.some(({ terminating, shape }) => terminating && shape.owner?.kind === 'StatefulSet'))
      needed.add(recordOf(node)!.id);
  });
  // Creation times are in whole seconds.
  const lastPendingAt = (await podsOn(kube, '')).reduce((last, { createdAt }) => Math.max(last, createdAt + 1000), 0);
  for (const { id, since } of begun.map((node) => recordOf(node)!)) if (lastPendingAt > since) needed.add(id);
  return needed;
}

/** Resolves to the names of the replacements that were deleted. */
export async function undo(hands: Hands, { nodes, replacements }: Omit<Leftovers, 'unreadable'>): Promise<string[]> {
  const deleted: string[] = [];
  const restore = ({ name, uid }: NodeFact) => giveBack(hands, name, (node) => node.uid === uid);
  // Those that keep pods off come first, in case there is no time for the rest.
  const byUrgency = nodes.toSorted((a, b) => Number(Boolean(b.record)) - Number(Boolean(a.record)));
  await inParallel(byUrgency, WIDTH, restore).finally(async () => {
    const needed = await stillNeeded(hands, nodes);
    await inParallel(replacements, WIDTH, async ({ name, command }) => {
      if (await discard(hands, name, { needed: needed.has(command) })) deleted.push(name);
    });
  });
  return deleted;
}
