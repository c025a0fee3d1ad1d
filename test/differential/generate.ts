// Random clusters. A pod with no node is a probe: each scheduler is asked where it could go.
import { BETA_LABELS, CORDON_TAINT, REGION, ZONE } from '../../protocol/names.ts';
import { attachLimits, namespace, node, object, service, volume, ZONES } from '../support/objects.ts';
import { type Dice, diceOf } from './dice.ts';
import { probe, resident } from './generate-pods.ts';
import { labelsFrom, nodeTerm, oneLabel } from './generate-rules.ts';
import {
  DRIVERS,
  EFFECTS,
  GPU,
  IMAGES,
  NAMESPACE_LABELS,
  NAMESPACES,
  NODE_LABELS,
  OVERHEAD,
  POD_LABELS,
  STORAGE_CLASSES,
  TAINT_KEYS,
} from './vocabulary.ts';

export type Scenario = { scoring: 'LeastAllocated' | 'MostAllocated'; objects };

export const isProbe = ({ kind, spec }) => kind === 'Pod' && !spec?.nodeName;

function randomNode(dice: Dice, name, { mayHonourTaints }) {
  const { between, chance, maybe, pick, some } = dice;
  const cordoned = chance(0.04);
  const taints = maybe(0.22, () => some(TAINT_KEYS))?.map((key) => ({
    key,
    value: pick('yes', undefined),
    effect: pick('PreferNoSchedule', ...EFFECTS),
  }));
  const images = maybe(0.6, () => some(Object.keys(IMAGES), 3))?.map((image) => ({
    names: [image],
    sizeBytes: IMAGES[image] * 2 ** 20,
  }));
  const made = node(name, {
    cpu: pick('2', '3920m', '6', '8', '16', '32'),
    memory: pick('4Gi', '7.5Gi', '16Gi', '31000M'),
    pods: pick(3, 5, 10, 110, 110, 110, 110, 110),
    resources: {
      'ephemeral-storage': '10Gi',
      [GPU]: pick(undefined, '1', '2', '4'),
      'hugepages-2Mi': pick(undefined, '64Mi', '256Mi'),
    },
    zone: null,
    labels: {
      ...labelsFrom(dice, NODE_LABELS, 0.9),
      ...labelsFrom(dice, { [REGION]: ['north'], [BETA_LABELS[ZONE]]: ZONES }, 0.2),
    },
    cordoned,
    taints: [...(taints ?? []), ...(cordoned && mayHonourTaints ? [{ key: CORDON_TAINT, effect: 'NoSchedule' }] : [])],
    status: { images },
  });
  const limits = () => Object.fromEntries(some(DRIVERS).map((driver) => [driver, between(0, 2)]));
  return [made, maybe(0.6, () => attachLimits(name, limits())) ?? []];
}

function randomVolume(dice: Dice, name, namespace, nodeNames) {
  const { chance, maybe, pick, some, times } = dice;
  const zones = () => some(ZONES).join('__');
  return volume(name, {
    namespace,
    driver: pick(...DRIVERS),
    accessMode: pick('ReadWriteOncePod', 'ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteMany', 'ReadWriteMany'),
    terms: maybe(0.35, () => times(1, 2, () => nodeTerm(dice, nodeNames))),
    labels: maybe(0.35, () => pick({ [ZONE]: zones() }, { [BETA_LABELS[ZONE]]: zones() }, { [REGION]: 'north' })),
    spec: chance(0.15)
      ? { csi: undefined, awsElasticBlockStore: { volumeID: `vol-${Buffer.from(name).toString('hex')}` } }
      : {},
  });
}

const storageClass = ({ maybe, pick, some }: Dice, name) =>
  object('storage.k8s.io/v1', 'StorageClass', name, {
    provisioner: pick(...DRIVERS),
    volumeBindingMode: 'WaitForFirstConsumer',
    allowedTopologies: maybe(0.6, () => [{ matchLabelExpressions: [{ key: ZONE, values: some(ZONES) }] }]),
  });

/** Every tenth cluster is large, though never past the 100 nodes up to which the scheduler looks at them all. */
export function generate(seed: number, probes: number): Scenario {
  const dice = diceOf(seed);
  const { chance, pick, times } = dice;
  const nodeNames = times(...(seed % 10 === 0 ? [50, 100] : [4, 14]), (index) => `node-${index}`);
  const claims = Object.fromEntries(NAMESPACES.map((name) => [name, times(2, 6, (index) => `${name}-data-${index}`)]));
  // Kubernetes taints a cordoned node a moment later, and ebb assumes that it has. Only a spread that honours taints
  // can tell, so a cluster has either such spreads or untainted cordons.
  const cluster = { nodeNames, claims, mayHonourTaints: chance(0.75) };
  const objects = [
    NAMESPACES.map((name) => namespace(name, labelsFrom(dice, NAMESPACE_LABELS, 1))),
    object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'sandbox', overhead: { podFixed: OVERHEAD } }),
    STORAGE_CLASSES.map((name) => storageClass(dice, name)),
    times(0, 3, (index) => service(`service-${index}`, oneLabel(dice, POD_LABELS), pick('red', ...NAMESPACES))),
    nodeNames.map((name) => randomNode(dice, name, cluster)),
    NAMESPACES.map((space) => claims[space].map((name) => randomVolume(dice, name, space, nodeNames))),
    times(nodeNames.length, Math.min(3 * nodeNames.length, 150), (index) =>
      resident(dice, cluster, `resident-${index}`),
    ),
    times(probes, probes, (index) => probe(dice, cluster, `probe-${index}`)),
  ];
  // By way of JSON, which drops the fields that were left undefined.
  return {
    scoring: seed % 3 === 0 ? 'MostAllocated' : 'LeastAllocated',
    objects: JSON.parse(JSON.stringify(objects.flat(Infinity))),
  };
}
