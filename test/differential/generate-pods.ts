// Random pods: the residents of a cluster, and the probes that the two schedulers are asked about.
import { object, ownedBy, pod, workload } from '../support/objects.ts';
import type { Dice } from './dice.ts';
import { affinity, labelsFrom, oneLabel, spread, toleration } from './generate-rules.ts';
import { GPU, IMAGES, NAMESPACES, NODE_LABELS, OVERHEAD, POD_LABELS, STORAGE_CLASSES } from './vocabulary.ts';

const sizes = ({ maybe, pick }: Dice) => ({
  cpu: maybe(0.8, () => pick('0', '50m', '100m', '250m', '0.5', '1')),
  memory: maybe(0.8, () => pick('64Mi', '129e6', '0.25Gi', '512Mi', '1G', '1Gi')),
});

function resources(dice: Dice) {
  const { chance, maybe, pick } = dice;
  const requests = { ...sizes(dice), 'ephemeral-storage': maybe(0.08, () => pick('1Gi', '6Gi')) };
  // These must be limits, and huge pages need some memory beside them.
  const whole = {
    ...maybe(0.04, () => ({ [GPU]: '1' })),
    ...maybe(0.03, () => ({ 'hugepages-2Mi': '64Mi', memory: '1Gi' })),
  };
  return chance(0.15) ? { limits: { ...requests, ...whole } } : { requests, limits: whole };
}

function containers(dice: Dice) {
  const { chance, maybe, pick, times } = dice;
  const hostNetwork = chance(0.06);
  const unusedPorts = dice.some([80, 443], 2);
  const port = (number) => ({
    containerPort: number,
    hostPort: hostNetwork || chance(0.1) ? undefined : number,
    hostIP: pick(undefined, '0.0.0.0', '10.0.0.1', '10.0.0.2'),
    protocol: pick(undefined, 'TCP', 'UDP'),
  });
  const container = (name) => ({
    name,
    image: pick(...Object.keys(IMAGES), 'example.com:5000/big', 'small:2'),
    resources: resources(dice),
    ports: unusedPorts.length > 0 && chance(hostNetwork ? 0.8 : 0.2) ? [port(unusedPorts.pop())] : undefined,
  });
  return {
    hostNetwork,
    containers: times(1, 2, (index) => container(`main-${index}`)),
    initContainers: maybe(0.25, () =>
      times(1, 3, (index) => ({ ...container(`init-${index}`), restartPolicy: pick('Always', undefined) })),
    ),
  };
}

/** The API server refuses pod-level resources below what the containers add up to. */
function withPodLevelResources({ pick }: Dice) {
  const amounts = pick({ cpu: '1500m' }, { memory: '3Gi' }, { cpu: '1', memory: '2Gi' });
  const requests = () => pick({}, { cpu: '200m' }, { memory: '300Mi' }, { cpu: '200m', memory: '300Mi' });
  return {
    resources: { [pick('requests', 'limits')]: amounts },
    containers: ['main-0', 'main-1'].map((name) => ({ name, image: 'app:1', resources: { requests: requests() } })),
  };
}

function volumes({ maybe, pick, some }: Dice, claims) {
  const ephemeral = () => {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    return [
      {
        name: 'scratch',
        ephemeral: { volumeClaimTemplate: { spec: { ...spec, storageClassName: pick(...STORAGE_CLASSES) } } },
      },
    ];
  };
  const lasting = () => some(claims).map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } }));
  return [...(maybe(0.18, lasting) ?? []), ...(maybe(0.05, ephemeral) ?? [])];
}

/** What Kubernetes' ephemeral volume controller would create. */
const ephemeralClaims = (owner) =>
  owner.spec.volumes.flatMap(({ name, ephemeral }) =>
    ephemeral
      ? object('v1', 'PersistentVolumeClaim', `${owner.metadata.name}-${name}`, {
          metadata: { namespace: owner.metadata.namespace, ownerReferences: ownedBy(owner) },
          spec: ephemeral.volumeClaimTemplate.spec,
        })
      : [],
  );

/** `often` is the probability of each required rule. */
function podOptions(dice: Dice, cluster, often) {
  const { chance, maybe, pick, times } = dice;
  const namespace = pick('red', 'red', 'red', ...NAMESPACES);
  return {
    namespace,
    labels: { app: pick(...POD_LABELS.app), ...labelsFrom(dice, POD_LABELS, 0.7) },
    spec: {
      ...(chance(0.1) ? withPodLevelResources(dice) : containers(dice)),
      ...maybe(0.1, () => ({ runtimeClassName: 'sandbox', overhead: OVERHEAD })),
      nodeSelector: maybe(often / 2, () => oneLabel(dice, NODE_LABELS)),
      affinity: affinity(dice, cluster.nodeNames, often),
      tolerations: maybe(0.6, () => times(1, 3, () => toleration(dice))),
      topologySpreadConstraints: maybe(4 * often, () => spread(dice, cluster)),
      volumes: volumes(dice, cluster.claims[namespace]),
    },
  };
}

/** The status of a pod in the middle of a resize. */
function resizing(dice: Dice, spec) {
  const statusOf = ({ name, image }) => ({
    name,
    image,
    imageID: image,
    ready: true,
    restartCount: 0,
    resources: dice.maybe(0.9, () => ({ requests: sizes(dice) })),
    allocatedResources: sizes(dice),
  });
  return {
    conditions: [{ type: 'PodResizePending', status: 'True', reason: dice.pick('Infeasible', 'Deferred') }],
    containerStatuses: spec.containers.map(statusOf),
    initContainerStatuses: spec.initContainers?.map(statusOf),
  };
}

export function resident(dice: Dice, cluster, name) {
  const { chance, pick } = dice;
  const options = podOptions(dice, cluster, 0.03);
  const made = pod(name, { ...options, node: pick(...cluster.nodeNames), terminating: chance(0.12) });
  made.status = chance(0.15)
    ? resizing(dice, options.spec)
    : chance(0.05)
      ? { phase: pick('Succeeded', 'Failed') }
      : undefined;
  // The API server deletes a finished pod at once.
  if (made.status?.phase) made.metadata.deletionTimestamp = undefined;
  return [made, ...ephemeralClaims(made)];
}

/** A pending pod, with its controller if it has one. The controller selects the residents of the same app. */
export function probe(dice: Dice, cluster, name) {
  const options = podOptions(dice, cluster, 0.1);
  const kind = dice.pick('ReplicaSet', 'ReplicaSet', 'StatefulSet', 'ReplicationController', 'Job', undefined);
  const [owner] = kind ? workload(name, [], { ...options, kind }) : [];
  const selector = { app: options.labels.app };
  if (owner) owner.spec.selector = kind === 'ReplicationController' ? selector : { matchLabels: selector };
  const made = { ...pod(name, { ...options, owner }), status: undefined };
  return [...(owner ? [owner] : []), made, ...ephemeralClaims(made)];
}
