// A successor's watches may lag behind what its predecessor did. Until they catch up, its budgets would be wrong.
import { needsEviction } from '../../workers/rules/vetoes.ts';
import { hasBegun, isTouched, listNodes, ownPart } from './api.ts';
import { podsOn } from './pods-on.ts';
import { loadMemory } from './memory.ts';
import type { Term } from './term.ts';

async function showsEvictions(term: Term, name: string): Promise<boolean> {
  const running = new Set((await podsOn(term.io.kube, name)).filter(needsEviction).map(({ uid }) => uid));
  return term.pods.on(name).every((pod) => !needsEviction(pod) || running.has(pod.uid));
}

/** Whether the snapshot shows every taint, record, launch, deletion and eviction that the API does. */
export async function hasCaughtUp(term: Term): Promise<boolean> {
  const { kube, provider, replica, namespace } = term.io;
  const [nodes, claims] = await Promise.all([listNodes(kube), provider.claims()]);
  const { tables } = replica.state;
  const showsNodes = nodes.every((node) => {
    const shown = tables.nodes.get(node.name);
    return shown ? ownPart(shown) === ownPart(node) : !isTouched(node);
  });
  const showsClaims = claims.every(({ name, uid, command, deleting }) => {
    const shown = tables.claims.get(name);
    return shown?.uid === uid ? shown.deleting === deleting : !command;
  });
  if (!showsNodes || !showsClaims) return false;
  const { stored } = await loadMemory(kube, namespace);
  const spared = new Set(
    nodes.filter((node) => !hasBegun(node) && !stored?.givenBack[node.uid]).map(({ name }) => name),
  );
  // By their pods, since a node that was drained may have gone by now.
  const drained = term.pods.nodes.filter((name) => name !== '' && !spared.has(name));
  return (await Promise.all(drained.map((name) => showsEvictions(term, name)))).every(Boolean);
}
