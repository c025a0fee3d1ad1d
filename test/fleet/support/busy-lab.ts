// A real control plane with enough drifted nodes to keep ebb busy for ten minutes, and the audit of that work.
import assert from 'node:assert/strict';
import { COMMAND, RECORD } from '../../../protocol/names.ts';
import { isDisrupted, isReplacement, launches, mostAtOnce, phaseOf } from '../../e2e/support.ts';
import { startLab } from '../../support/lab.ts';
import { instanceType, machine, pdb, pool, workload } from '../../support/objects.ts';

const NODES = Array.from({ length: 80 }, (_, index) => `old-${index}`);
const STRANDED_MS = 10_000;

const beginsToGo = ({ object, previous }) =>
  object.metadata.deletionTimestamp && previous && !previous.metadata.deletionTimestamp;
const commandOf = (node) => JSON.parse(node?.metadata.annotations?.[RECORD] ?? '{}').id;
const isRemoval = (event) => event.object.kind === 'NodeClaim' && beginsToGo(event) && !isReplacement(event.object);
const isStep = (event) =>
  isRemoval(event) ||
  (event.object.kind === 'Pod' && beginsToGo(event)) ||
  (phaseOf(event.object) && phaseOf(event.object) !== (event.previous && phaseOf(event.previous)));

export async function startBusyLab(name: string) {
  const lab = await startLab({
    name,
    bootMs: 1000,
    shutdownMs: 3000,
    podStopMs: 500,
    catalog: [instanceType('medium')],
  });
  await lab.load(
    pool('default', { budgets: [{ nodes: '1' }], disruption: { consolidateAfter: 'Never' } }),
    NODES.map((node) => machine(node, { drifted: true })),
    [workload('web', NODES, { cpu: 3 }), pdb('web', { allowed: 1, pods: NODES.length })],
  );
  const first = (matches) => (from: number) => lab.events.find((event) => event.at > from && matches(event))?.at;
  return { name, lab, firstStep: first(isStep), firstRemoval: first(isRemoval) };
}

/** Throws if a guarantee was broken, or a command was carried out twice. */
export function audit(lab) {
  // A replacement that is discarded before it ever had a pod holds no place in the budget.
  const used = new Set([...NODES, ...lab.events.map(({ object }) => object.spec?.nodeName)]);
  const holdsPlace = (node) => used.has(node.metadata.name) && isDisrupted(node);
  assert.ok(mostAtOnce(lab, 'Node', holdsPlace) <= 1, 'the budget was exceeded');
  assert.ok(mostAtOnce(lab, 'Pod', ({ metadata }) => metadata.deletionTimestamp) <= 1, 'the PDB was exceeded');
  const [podNodes, unboundSince, bought] = [new Map(), new Map(), new Map()];
  for (const event of lab.events) {
    const { type, object, previous, at } = event;
    const { uid } = object.metadata;
    if (object.kind === 'Pod') {
      podNodes.set(uid, type === 'DELETED' ? undefined : object.spec.nodeName);
      if (type === 'ADDED') unboundSince.set(uid, at);
      assert.ok(at - (unboundSince.get(uid) ?? at) < STRANDED_MS, `${object.metadata.name} was stranded`);
      if (object.spec.nodeName) unboundSince.delete(uid);
    }
    if (isRemoval(event))
      assert.ok(![...podNodes.values()].includes(object.status.nodeName ?? ''), 'a node went with a pod on it');
    if (object.kind === 'Node' && commandOf(object)) {
      assert.equal(commandOf(previous) ?? commandOf(object), commandOf(object), 'a node was under two commands');
      bought.set(commandOf(object), JSON.parse(object.metadata.annotations[RECORD]).launch.length);
    }
  }
  assert.equal(unboundSince.size, 0, 'a pod is still unbound');
  const commands = launches(lab).map(({ metadata }) => metadata.labels[COMMAND]);
  assert.ok(commands.every(Boolean), 'a pod had to wait for a node of its own');
  for (const id of new Set(commands)) {
    assert.ok(
      commands.filter((other) => other === id).length <= bought.get(id),
      `command ${String(id)} launched twice`,
    );
  }
  return { commands: bought.size, launched: commands.length, removed: lab.events.filter(isRemoval).length };
}
