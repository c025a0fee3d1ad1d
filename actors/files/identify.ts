// Tells which kind an object or a list is where the dump does not say.
import { KIND_NAMES, KINDS, kindOf, type KindName } from '../../protocol/kubernetes/kinds.ts';

export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const has = (section: unknown, ...keys: string[]) => isFields(section) && keys.some((key) => key in section);

/** The first that holds decides. Deployments are here so as not to be taken for ReplicaSets. */
const SHAPES: [KindName | undefined, (object: Fields, spec: Fields) => boolean][] = [
  ['Pod', (_, spec) => has(spec, 'containers')],
  ['Node', ({ status }) => has(status, 'nodeInfo', 'allocatable')],
  [undefined, (_, spec) => has(spec, 'strategy')],
  ['StatefulSet', (_, spec) => has(spec, 'serviceName', 'podManagementPolicy')],
  ['DaemonSet', ({ status }, spec) => has(spec, 'updateStrategy') || has(status, 'desiredNumberScheduled')],
  ['Job', (_, spec) => has(spec, 'parallelism', 'completions', 'backoffLimit')],
  ['ReplicaSet', (_, spec) => has(spec, 'template') && has(spec.selector, 'matchLabels', 'matchExpressions')],
  ['ReplicationController', (_, spec) => has(spec, 'template') && has(spec, 'selector')],
  [
    'PodDisruptionBudget',
    ({ status }, spec) => has(spec, 'minAvailable', 'maxUnavailable') || has(status, 'expectedPods'),
  ],
  ['PersistentVolume', (_, spec) => has(spec, 'accessModes') && has(spec, 'capacity')],
  ['PersistentVolumeClaim', (_, spec) => has(spec, 'accessModes')],
  ['StorageClass', (object) => has(object, 'provisioner')],
  ['CSINode', (_, spec) => has(spec, 'drivers')],
  ['Service', (_, spec) => has(spec, 'clusterIP', 'sessionAffinity')],
  ['Namespace', (_, spec) => has(spec, 'finalizers')],
];

/** Custom resources always state their kind, so only Kubernetes' own need telling apart. */
export function kindByShape(object: Fields): KindName | undefined {
  if (!has(object.metadata, 'name')) return undefined;
  const spec = isFields(object.spec) ? object.spec : {};
  return SHAPES.find(([, fits]) => fits(object, spec))?.[0];
}

/** Whether a list says what its items are, as a PodList does and a List does not. */
export const isTyped = (list: Fields): boolean => typeof list.kind === 'string' && /.List$/.test(list.kind);

export const kindOfItems = (list: Fields, metadata?: unknown): KindName | undefined =>
  kindOf({ kind: String(list.kind).replace(/List$/, ''), apiVersion: list.apiVersion, metadata: metadata as Fields });

const KINDS_BY_FILE_NAME = new Map<string, KindName>([
  ...KIND_NAMES.map((kind) => [KINDS[kind].plural, kind] as const),
  ['pdb', 'PodDisruptionBudget'],
  ['pdbs', 'PodDisruptionBudget'],
  ['pvcs', 'PersistentVolumeClaim'],
  ['pvs', 'PersistentVolume'],
]);

/** All that shows what an empty List is a list of: `pods.yaml`, or `pods/shop.json`. */
export function kindByFileName(path: string): KindName | undefined {
  const [file = '', folder = ''] = path.toLowerCase().replace(/[-_]/g, '').split(/[\\/]/).reverse();
  return KINDS_BY_FILE_NAME.get(folder) ?? KINDS_BY_FILE_NAME.get(file.split('.')[0]!);
}
