import type { NodeFact } from '../cluster/facts.ts';
import { CommandRecord } from '../command.ts';
import { DO_NOT_CONSOLIDATE, SCALE_DOWN_DISABLED } from '../kubernetes/annotations.ts';
import { timeOf } from '../kubernetes/common.ts';
import { readJson } from '../kubernetes/config-map.ts';
import type { Node } from '../kubernetes/node.ts';
import { DO_NOT_DISRUPT, NODE_POOL, PLAIN_TAINTS, PROVISIONER, RECORD } from '../names.ts';
import { conditionOf, labelsOf, resourcesOf, taintsOf, uidOf } from './common.ts';
import { imageId } from './images.ts';

const OPT_OUTS = [DO_NOT_DISRUPT, DO_NOT_CONSOLIDATE, SCALE_DOWN_DISABLED] as const;

/** As kubeadm, its older releases and RKE name them, on a label or a taint. */
const CONTROL_PLANE_ROLES = ['control-plane', 'master', 'controlplane', 'etcd'].map(
  (role) => `node-role.kubernetes.io/${role}`,
);

function isControlPlane({ metadata: { labels }, spec }: Node): boolean {
  const hasRole = (role: string) =>
    (labels?.[role] ?? 'false') !== 'false' || spec?.taints?.some(({ key }) => key === role);
  return CONTROL_PLANE_ROLES.some(hasRole) || labels?.['kubernetes.io/role'] === 'master';
}

const USUAL_KEYS = new Map(Object.entries(PLAIN_TAINTS).map(([usual, plain]) => [plain, usual]));

/** In a fact, ebb's own taints have the same keys on every node. */
export const usualKey = (taint: string) => USUAL_KEYS.get(taint) ?? taint;

export function reduceNode(node: Node): NodeFact {
  const { metadata, spec, status } = node;
  const record = metadata.annotations?.[RECORD];
  return {
    name: metadata.name,
    uid: uidOf('Node', metadata),
    providerId: spec?.providerID ?? '',
    createdAt: timeOf(metadata.creationTimestamp) ?? 0,
    deleting: timeOf(metadata.deletionTimestamp) !== undefined,
    ready: conditionOf(status, 'Ready')?.status === 'True',
    cordoned: spec?.unschedulable ?? false,
    controlPlane: isControlPlane(node),
    labels: labelsOf(metadata.labels),
    taints: taintsOf(spec?.taints?.map((taint) => ({ ...taint, key: usualKey(taint.key) }))),
    allocatable: resourcesOf(status?.allocatable ?? status?.capacity),
    capacity: resourcesOf(status?.capacity ?? status?.allocatable),
    images: (status?.images ?? []).flatMap(({ names, sizeBytes }) =>
      (names ?? []).flatMap((name) => [imageId(name), sizeBytes ?? 0]),
    ),
    pool: metadata.labels?.[NODE_POOL] ?? metadata.labels?.[PROVISIONER],
    optOut: OPT_OUTS.find((annotation) => metadata.annotations?.[annotation] === 'true'),
    record: typeof record === 'string' ? (readJson(CommandRecord, record) ?? 'unreadable') : undefined,
  };
}
