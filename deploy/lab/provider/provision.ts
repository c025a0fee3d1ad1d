// Launches machines for pods that stay unschedulable. It is simpler than Karpenter's scheduler: where it guesses wrong
// the pod stays Pending, and gets another machine.
import { randomBytes } from 'node:crypto';
import type { PodFact, VolumeClaimFact, VolumeFact, WorkloadFact } from '../../../protocol/cluster/facts.ts';
import type { Labels, PodShape } from '../../../protocol/cluster/scheduling.ts';
import { CAPACITY_TYPE, INSTANCE_TYPE, ZONE } from '../../../protocol/names.ts';
import { Reducer } from '../../../protocol/reduce/reducer.ts';
import { matchesAnyTerm, matchesNode, selects } from '../../../protocol/selectors.ts';
import { conditionOf, holds, isFinished, ownedBy, type NodeClaim, type Pod, type Pool } from '../objects.ts';
import { settingFor, type Simulation } from '../simulation.ts';
import { add, type Bin, type Need } from './bins.ts';
import { offersFor, sum, toResources, type Offer } from './offers.ts';
import { templateOf } from './template.ts';

const PASS_MS = 500;
/** How long the scheduler gets to use a new node before its room stops being counted on. */
const SETTLE_MS = 5000;

const isUnschedulable = (pod: Pod) =>
  !pod.spec.nodeName && !pod.metadata.deletionTimestamp && conditionOf(pod, 'PodScheduled')?.reason === 'Unschedulable';

const hardestFirst = (a: PodShape, b: PodShape) =>
  b.antiAffinity.length - a.antiAffinity.length || (b.requests.cpu ?? 0) - (a.requests.cpu ?? 0);

export class Provisioner {
  readonly #simulation: Simulation;
  readonly #reducer = new Reducer();
  #nextPassAt = 0;

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
  }

  /** Any pod that has waited long enough sets off one pass over all that wait. */
  async consider(pod: Pod): Promise<number | void> {
    if (!isUnschedulable(pod)) return;
    const remainingMs = this.#simulation.remainingMs(pod, 'provision', this.#simulation.settings.provisionAfterMs);
    if (remainingMs > 0) return remainingMs;
    if (Date.now() >= this.#nextPassAt) {
      this.#nextPassAt = Infinity;
      await this.#pass().finally(() => (this.#nextPassAt = Date.now() + PASS_MS));
    }
    return 2 * PASS_MS;
  }

  async #pass(): Promise<void> {
    const { api, kinds, podsOn } = this.#simulation.world;
    const daemons = (await api.list('DaemonSet')).map(
      (set) => (this.#reducer.reduce('DaemonSet', set).fact as WorkloadFact).daemon!,
    );
    // Read afresh: the watch may not yet show the last pass's claims.
    const claims = await api.list<NodeClaim>(kinds.claim);
    const bins = claims.flatMap((claim) => this.#booting(claim));
    const pending = podsOn('')
      .filter(isUnschedulable)
      .map((pod) => this.#shapeOf(pod));
    const pools = this.#simulation.world.pools.all().sort((a, b) => (b.spec.weight ?? 0) - (a.spec.weight ?? 0));

    for (const shape of pending.sort(hardestFirst)) {
      if (shape.role !== 'workload') continue;
      const need = await this.#need(shape, bins);
      if (bins.some((bin) => add(bin, need, daemons))) continue;
      const fresh = pools.map((pool) => this.#purchase(pool, claims, bins)).find((bin) => add(bin, need, daemons));
      if (fresh) bins.push(fresh);
    }
    for (const { pool, offers } of bins) if (pool) await api.create(claimFor(kinds.claim, pool, offers[0]!));
  }

  #shapeOf = (pod: Pod) => (this.#reducer.reduce('Pod', pod).fact as PodFact).shape;

  #booting(claim: NodeClaim): Bin[] {
    const { types, world } = this.#simulation;
    const readyAt = holds(claim, 'Initialized') && Date.parse(conditionOf(claim, 'Initialized')!.lastTransitionTime!);
    if (claim.metadata.deletionTimestamp || (readyAt && Date.now() - readyAt > SETTLE_MS)) return [];
    const { labels = {} } = claim.metadata;
    const offers = offersFor(types, claim.spec.requirements, labels).filter((offer) =>
      [INSTANCE_TYPE, ZONE].every((key) => !labels[key] || labels[key] === offer.labels[key]),
    );
    const running = world.podsOn(claim.status?.nodeName ?? '-').filter((pod) => !isFinished(pod));
    const pods = running.map(this.#shapeOf).filter(({ role }) => role === 'workload');
    return [{ offers: offers.slice(0, 1), taints: claim.spec.taints ?? [], pods }];
  }

  #purchase(pool: Pool, claims: NodeClaim[], bins: Bin[]): Bin {
    const { types, settings } = this.#simulation;
    const { poolLabel, spec, ...template } = templateOf(pool);
    const used = sum([
      ...claims
        .filter((claim) => claim.metadata.labels?.[poolLabel] === pool.metadata.name)
        .map(({ status }) => toResources(status?.capacity)),
      ...bins.filter((bin) => bin.pool === pool).map(({ offers }) => offers[0]!.type.capacity),
    ]);
    const limits = Object.entries(toResources(template.limits));
    const offers = offersFor(types, spec.requirements, template.labels)
      .filter(({ labels }) => !settingFor(settings.soldOut, labels))
      .filter(({ type }) => limits.every(([name, limit]) => (used[name] ?? 0) + (type.capacity[name] ?? 0) <= limit));
    return { offers, taints: spec.taints ?? [], pods: [], pool };
  }

  async #need(shape: PodShape, bins: Bin[]): Promise<Need> {
    const volumes = await Promise.all(shape.volumeClaims.map((name) => this.#volume(shape.namespace, name)));
    const zone = this.#emptiestZone(shape, bins);
    const accepts = (labels: Labels) =>
      matchesNode(shape, { name: '', labels }) &&
      volumes.every((volume) => matchesAnyTerm(volume?.nodeAffinity, { name: '', labels })) &&
      (zone === undefined || zone === labels[ZONE]);
    return { shape, accepts };
  }

  async #volume(namespace: string, name: string): Promise<VolumeFact | undefined> {
    const { api } = this.#simulation.world;
    const claim = await api.get({ kind: 'PersistentVolumeClaim', metadata: { namespace, name } });
    const bound = claim && (this.#reducer.reduce('PersistentVolumeClaim', claim).fact as VolumeClaimFact).volume;
    const volume = bound && (await api.get({ kind: 'PersistentVolume', metadata: { name: bound } }));
    return volume ? (this.#reducer.reduce('PersistentVolume', volume).fact as VolumeFact) : undefined;
  }

  /** For a pod that must spread over zones. */
  #emptiestZone({ spread, namespace }: PodShape, bins: Bin[]): string | undefined {
    const rule = spread.find(({ required, topologyKey }) => required && topologyKey === ZONE);
    if (!rule) return undefined;
    const { nodes, podsOn } = this.#simulation.world;
    const counts = new Map<string | undefined, number>();
    const count = (labels: Labels = {}, pods: { namespace?: string; labels?: Labels }[]) => {
      const peers = pods.filter((pod) => pod.namespace === namespace && selects(rule.selector, pod.labels ?? {}));
      if (labels[ZONE]) counts.set(labels[ZONE], (counts.get(labels[ZONE]) ?? 0) + peers.length);
    };
    for (const { metadata } of nodes.all())
      count(
        metadata.labels,
        podsOn(metadata.name).map((pod) => pod.metadata),
      );
    for (const { offers, pods } of bins) count(offers[0]?.labels, pods);
    return [...counts].sort(([, a], [, b]) => a - b)[0]?.[0];
  }
}

function claimFor(kind: string, pool: Pool, { labels }: Offer): NodeClaim {
  const { spec, ...template } = templateOf(pool);
  const pins = [INSTANCE_TYPE, ZONE, CAPACITY_TYPE].map((key) => ({ key, operator: 'In', values: [labels[key]!] }));
  return {
    apiVersion: pool.apiVersion,
    kind,
    metadata: {
      name: `${pool.metadata.name}-${randomBytes(3).toString('hex')}`,
      labels: template.labels,
      annotations: template.annotations,
      ownerReferences: ownedBy(pool),
    },
    spec: { ...spec, requirements: [...spec.requirements, ...pins] },
  };
}
