// What a dump lacks, and what that could change.
import type { PodShape } from '../../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { KIND_NAMES, KINDS, type KindName } from '../../protocol/kubernetes/kinds.ts';
import { NODE_POOL, PROVISIONER } from '../../protocol/names.ts';
import type { Inventory } from './inventory.ts';
import { listOf, plural } from './words.ts';

export type Gap = {
  code: keyof typeof CHECKS;
  missing: string;
  effect: string;
  kinds: KindName[];
  /** The command that collects them. */
  collect: string;
};

type Evidence = {
  state: ClusterState;
  shapes: PodShape[];
  podLists: Set<string>[];
  /** Whether the dump has objects of this kind, or shows that there are none. */
  lists: (kind: KindName) => boolean;
};
type Check = { kinds: KindName[]; effect: string; missing: (evidence: Evidence) => string | false };

export function collectCommand(...kinds: KindName[]): string {
  const everywhere = kinds.some((kind) => KINDS[kind].namespaced) ? ' -A' : '';
  return `kubectl get ${kinds.map((kind) => KINDS[kind].plural).join(',')}${everywhere} -o json`;
}

const OWNER_KINDS: KindName[] = ['ReplicaSet', 'StatefulSet', 'Job', 'ReplicationController'];

const unclaimed = (poolLabel: string, claim: KindName, pool: KindName): Check => ({
  kinds: [claim, pool],
  effect: 'They are kept, though they might go.',
  missing({ state: { tables } }) {
    const claimed = new Set([...tables.claims.values()].map(({ providerId }) => providerId));
    const orphans = [...tables.nodes.values()].filter(
      ({ labels, providerId }) =>
        labels[poolLabel] && !(tables.pools.has(labels[poolLabel]) && claimed.has(providerId)),
    );
    return orphans.length > 0 && `the ${claim}s or ${pool}s of ${plural(orphans.length, 'Karpenter node')}`;
  },
});

/** Most harmful first. */
const CHECKS = {
  namespaces: {
    kinds: ['Pod'],
    effect: 'Nodes may be fuller than they look.',
    missing: missingNamespaces,
  },
  pdbs: {
    kinds: ['PodDisruptionBudget'],
    effect: 'A node shown as removable may be held by one.',
    missing: ({ lists }) => !lists('PodDisruptionBudget') && 'PodDisruptionBudgets',
  },
  nodes: {
    kinds: ['Node'],
    effect: 'Their cost and their room are left out.',
    missing({ state }) {
      const absent = new Set<string>();
      for (const { node, bound } of state.pods.values()) if (bound && !state.tables.nodes.has(node)) absent.add(node);
      return absent.size > 0 && `${plural(absent.size, 'node')} that pods run on (${listOf([...absent])})`;
    },
  },
  karpenter: unclaimed(NODE_POOL, 'NodeClaim', 'NodePool'),
  'karpenter-v1alpha5': unclaimed(PROVISIONER, 'Machine', 'Provisioner'),
  volumes: {
    kinds: ['PersistentVolume', 'PersistentVolumeClaim', 'StorageClass', 'CSINode'],
    effect: 'Where pods with volumes can go may be misjudged.',
    missing: missingVolumes,
  },
  owners: {
    kinds: OWNER_KINDS,
    effect: 'Moved pods may come back larger, or land elsewhere.',
    missing(evidence) {
      const absent = absentOwners(evidence, OWNER_KINDS);
      return absent > 0 && `${plural(absent, 'owner')} of pods, such as ReplicaSets`;
    },
  },
  daemonsets: {
    kinds: ['DaemonSet'],
    effect: 'A new node may have less room than planned.',
    missing(evidence) {
      const absent = absentOwners(evidence, ['DaemonSet']);
      return absent > 0 ? plural(absent, 'DaemonSet') : !evidence.lists('DaemonSet') && 'DaemonSets';
    },
  },
  'namespace-labels': {
    kinds: ['Namespace'],
    effect: 'Pod affinity that selects namespaces by label may be misjudged.',
    missing: ({ shapes, lists }) =>
      !lists('Namespace') &&
      shapes.some(({ affinity, antiAffinity }) =>
        [...affinity, ...antiAffinity].some((term) => term.namespaceSelector?.length),
      ) &&
      'the labels of namespaces',
  },
} satisfies Record<string, Check>;

export function findGaps(state: ClusterState, inventory: Inventory): Gap[] {
  const { promised, emptyKinds, podLists } = inventory;
  if (promised && KIND_NAMES.every((kind) => inventory.count(kind) >= (promised[kind] ?? Infinity))) return [];
  const evidence: Evidence = {
    state,
    podLists,
    shapes: [...new Set(Array.from(state.pods.values(), (pod) => pod.shape))],
    lists: (kind) => inventory.count(kind) > 0 || emptyKinds.has(kind) || promised?.[kind] === 0,
  };
  return (Object.entries(CHECKS) as [Gap['code'], Check][]).flatMap(([code, { kinds, effect, missing: find }]) => {
    const missing = find(evidence);
    return missing ? [{ code, missing, effect, kinds, collect: collectCommand(...kinds) }] : [];
  });
}

function missingNamespaces({ state: { tables }, podLists }: Evidence): string | false {
  const covered = new Set(podLists.flatMap((namespaces) => [...namespaces]));
  const expected = new Set([
    ...[...tables.workloads.values()].filter(({ replicas }) => replicas).map(({ namespace }) => namespace),
    ...[...tables.pdbs.values()].filter(({ expectedPods }) => expectedPods).map(({ namespace }) => namespace),
  ]);
  const absent = [...expected].filter((namespace) => !covered.has(namespace));
  if (absent.length > 0) return `the pods of ${plural(absent.length, 'namespace')} with workloads (${listOf(absent)})`;

  // A list that spans namespaces was made with -A. Otherwise each namespace needs a list, if only an empty one.
  if (podLists.some(({ size }) => size > 1)) return false;
  const listed = covered.size + podLists.filter(({ size }) => size === 0).length;
  if (tables.namespaces.size === 0) return `any pods outside ${listOf([...covered].sort(), 2)}`;
  const unseen = [...tables.namespaces.keys()].filter((namespace) => !covered.has(namespace));
  return tables.namespaces.size > listed && `any pods in ${listOf(unseen)}`;
}

function missingVolumes({ state: { tables }, shapes, lists }: Evidence): string | false {
  const claims = new Set(
    shapes.flatMap(({ namespace, volumeClaims }) => volumeClaims.map((name) => `${namespace}/${name}`)),
  );
  const volumes = [...claims].map((key) => tables.volumeClaims.get(key)?.volume);
  const absent = volumes.filter((name) => name === undefined || (name !== '' && !tables.volumes.has(name))).length;
  if (absent > 0) return `${plural(absent, 'volume')} that pods use`;
  if (!lists('CSINode') && volumes.some((name) => tables.volumes.get(name!)?.driver)) return 'attach limits (CSINodes)';
  return (
    !lists('StorageClass') && shapes.some(({ ephemeralVolumes }) => ephemeralVolumes.length > 0) && 'StorageClasses'
  );
}

function absentOwners({ state, shapes }: Evidence, kinds: string[]): number {
  const keys = shapes.flatMap(({ owner, namespace }) =>
    owner && kinds.includes(owner.kind) ? [`${owner.kind}/${namespace}/${owner.name}`] : [],
  );
  return new Set(keys.filter((key) => !state.tables.workloads.has(key))).size;
}
