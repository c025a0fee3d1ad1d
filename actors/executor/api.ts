// The executor's calls on nodes and pods. They go to the API server itself, never to the snapshot.
import { z } from 'zod';
import type { ClaimFact, NodeFact, PodFact, PoolFact } from '../../protocol/cluster/facts.ts';
import type { CommandRecord } from '../../protocol/command.ts';
import { DRAIN_TAINT, MARK_TAINT, PLAIN_TAINTS, RECORD } from '../../protocol/names.ts';
import { usualKey } from '../../protocol/reduce/node.ts';
import { Reducer } from '../../protocol/reduce/reducer.ts';
import { closedAt } from '../../workers/rules/controls/jobs.ts';
import { hasStatus, unlessMissing, type KubeClient } from '../kubernetes/client.ts';
import { listAll } from '../kubernetes/list.ts';

const NODES = { apiVersion: 'v1', plural: 'nodes' };
export const PODS = { apiVersion: 'v1', plural: 'pods' };
const CONFLICT_ATTEMPTS = 8;

type Facts = { Node: NodeFact; Pod: PodFact } & Record<'NodeClaim' | 'Machine', ClaimFact> &
  Record<'NodePool' | 'Provisioner', PoolFact>;

/** The object as the snapshot would show it, so that the same rules judge both. A finished pod has no fact. */
export const factOf = <Kind extends keyof Facts>(kind: Kind, object: unknown) =>
  new Reducer().reduce(kind, object).fact as Facts[Kind] | undefined;

/** `attempt` must read afresh each time. */
export async function retryConflicts<T>(attempt: () => Promise<T>): Promise<T> {
  for (let left = CONFLICT_ATTEMPTS - 1; ; left--) {
    try {
      return await attempt();
    } catch (error) {
      if (left === 0 || !hasStatus(error, 409)) throw error;
    }
  }
}

/** All that ebb ever writes on a node. What is left out stays as it is. */
export type NodeEdit = {
  record?: CommandRecord | null;
  marked?: boolean;
  /** When it was closed to new pods, which makes its mark hard. */
  closed?: number | null;
  drained?: boolean;
};
export const UNTOUCHED: NodeEdit = { record: null, marked: false, drained: false };

export const isMarked = (node: NodeFact) => node.taints.some(({ key }) => key === MARK_TAINT);
export const isDrained = (node: NodeFact) => node.taints.some(({ key }) => key === DRAIN_TAINT);
export const isTouched = (node: NodeFact) => node.record !== undefined || isMarked(node) || isDrained(node);
export const recordOf = (node: NodeFact | undefined) => (node?.record === 'unreadable' ? undefined : node?.record);
/** Whether pods may have been evicted from it. Somebody may have taken the taint off, and left the record. */
export const hasBegun = (node: NodeFact) => isDrained(node) || (recordOf(node)?.phase ?? 'waiting') !== 'waiting';

/** Equal for two versions of a node if ebb's part of them is. */
export const ownPart = (node: NodeFact) => {
  const record = recordOf(node);
  return [node.uid, isMarked(node), closedAt(node), isDrained(node), record?.id, record?.phase, record?.since].join();
};

// Loose, because the list is replaced whole and others' taints must go back as they came.
const Editable = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  spec: z.object({ taints: z.array(z.looseObject({ key: z.string() })).default([]) }).prefault({}),
});

function patchFor(object: unknown, node: NodeFact, edit: NodeEdit) {
  const { metadata, spec } = Editable.parse(object);
  const { record, marked = isMarked(node), drained = isDrained(node) } = edit;
  const closed = edit.closed === undefined ? closedAt(node) : (edit.closed ?? undefined);
  const sameMark = marked === isMarked(node) && (!marked || closed === closedAt(node));
  const sameRecord = record === undefined || (record === null && node.record === undefined);
  if (sameRecord && sameMark && drained === isDrained(node)) return undefined;
  const keyOf = (usual: keyof typeof PLAIN_TAINTS) => (node.pool === undefined ? PLAIN_TAINTS[usual] : usual);
  const mark =
    closed === undefined ? { effect: 'PreferNoSchedule' } : { effect: 'NoSchedule', value: `${closed / 1000}` };
  const taints = [
    ...spec.taints.filter(({ key }) => ![MARK_TAINT, DRAIN_TAINT].includes(usualKey(key))),
    ...(marked ? [{ key: keyOf(MARK_TAINT), ...mark }] : []),
    ...(drained ? [{ key: keyOf(DRAIN_TAINT), effect: 'NoSchedule' }] : []),
  ];
  return {
    metadata: { ...metadata, ...(!sameRecord && { annotations: { [RECORD]: record && JSON.stringify(record) } }) },
    spec: { taints },
  };
}

/** `decide` sees the node as it is, and its edit lands only on that version. Resolves to the node, unless it is gone. */
export type EditNode = (
  name: string,
  decide: (node: NodeFact) => NodeEdit | undefined,
) => Promise<NodeFact | undefined>;

export const nodeEditor =
  (kube: KubeClient): EditNode =>
  (name, decide) =>
    unlessMissing(
      retryConflicts(async () => {
        const object = await kube.get({ ...NODES, name });
        const node = factOf('Node', object)!;
        const patch = patchFor(object, node, decide(node) ?? {});
        return patch ? factOf('Node', await kube.patch({ ...NODES, name }, patch))! : node;
      }),
    );

export const listNodes = async (kube: KubeClient) =>
  (await listAll(kube, NODES, (node) => factOf('Node', node)!)).items;

/** Terminating pods count: a node outlives them. */
export const holdsNode = (pod: PodFact) => pod.shape.role === 'workload';

export const podTarget = ({ key, shape: { namespace } }: PodFact) => ({
  ...PODS,
  namespace,
  name: key.slice(namespace.length + 1),
});

/** `held` by a PDB, or by an API server that is throttling. */
export async function evict(
  kube: KubeClient,
  pod: PodFact,
  resourceVersion?: string,
): Promise<'evicted' | 'held' | 'gone'> {
  const { namespace, name } = podTarget(pod);
  try {
    await kube.create(
      { ...PODS, namespace, name, subresource: 'eviction' },
      {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { namespace, name },
        deleteOptions: { preconditions: { uid: pod.uid, resourceVersion } },
      },
    );
    return 'evicted';
  } catch (error) {
    if (hasStatus(error, 404)) return 'gone';
    // A conflict is a namesake with another UID, or a PDB that many are spending at once.
    if (hasStatus(error, 409, 429)) return 'held';
    throw error;
  }
}
