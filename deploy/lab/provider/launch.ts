// A claim's way from nothing to a usable node. Each step is one write, and the next follows from its event.
import { HOSTNAME } from '../../../protocol/names.ts';
import { condition, holds, ownedBy, withConditions, type Node, type NodeClaim } from '../objects.ts';
import { settingFor, type Simulation } from '../simulation.ts';
import { fitsIn, offersFor, toQuantities, toResources } from './offers.ts';

export const FINALIZER = 'karpenter.sh/termination';
export const REGISTERED = 'karpenter.sh/registered';
export const INITIALIZED = 'karpenter.sh/initialized';

export async function bringUp(simulation: Simulation, claim: NodeClaim): Promise<number | void> {
  if (!holds(claim, 'Launched')) return launch(simulation, claim);
  if (!holds(claim, 'Registered')) return register(simulation, claim);
  return initialize(simulation, claim);
}

async function launch({ world: { api }, types, settings }: Simulation, claim: NodeClaim): Promise<void> {
  const requests = toResources(claim.spec.resources?.requests);
  const offer = offersFor(types, claim.spec.requirements, claim.metadata.labels).find(
    ({ type, labels }) => fitsIn(requests, type.allocatable) && !settingFor(settings.soldOut, labels),
  );
  // Karpenter gives up at once on a claim for which the cloud has no capacity.
  if (!offer) return api.delete(claim);
  await api.update(claim, { metadata: { labels: offer.labels } });
  const pending = ['Registered', 'Initialized', 'Ready'].map((type) => condition(type, 'Unknown', 'Booting'));
  const status = {
    providerID: `kwok://${claim.metadata.name}`,
    capacity: toQuantities(offer.type.capacity),
    allocatable: toQuantities(offer.type.allocatable),
    conditions: withConditions(claim, condition('Launched'), ...pending),
  };
  await api.patch(claim, { status }, 'status');
}

async function register(simulation: Simulation, claim: NodeClaim): Promise<number | void> {
  const { world, settings } = simulation;
  const remainingMs = simulation.remainingMs(claim, 'boot', settingFor(settings.bootMs, claim));
  if (remainingMs > 0) return remainingMs;
  const { name, labels, annotations } = claim.metadata;
  const { providerID, capacity, allocatable } = claim.status!;
  const node: Node = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      name,
      annotations,
      labels: { ...labels, [HOSTNAME]: name, [REGISTERED]: 'true' },
      finalizers: [FINALIZER],
      ownerReferences: ownedBy(claim),
    },
    spec: { providerID, taints: [...(claim.spec.taints ?? []), ...(claim.spec.startupTaints ?? [])] },
    status: { capacity, allocatable, conditions: [condition('Ready')] },
  };
  if (settingFor(settings.neverReady, claim)) {
    node.spec.taints!.push({ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' });
    node.status!.conditions = [condition('Ready', 'False', 'KubeletNotReady')];
  }
  if (!world.nodes.get(name)) await world.api.create(node);
  const conditions = withConditions(claim, condition('Registered'));
  await world.api.update(claim, { status: { nodeName: name, conditions } });
}

/** Also does the work of the agents that would lift the startup taints. */
async function initialize({ world }: Simulation, claim: NodeClaim): Promise<void> {
  const node = world.nodeOf(claim);
  if (!node || !holds(node, 'Ready')) return;
  const taints = node.spec.taints?.filter(({ key }) => !claim.spec.startupTaints?.some((taint) => taint.key === key));
  await world.api.update(node, { metadata: { labels: { [INITIALIZED]: 'true' } }, spec: { taints } });
  const conditions = withConditions(claim, condition('Initialized'), condition('Ready'));
  await world.api.update(claim, { status: { conditions } });
}
