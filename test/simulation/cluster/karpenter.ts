// Karpenter and its cloud, fenced out of voluntary disruption.
import { fitsIn, offersFor, toQuantities, toResources } from '../../../deploy/lab/provider/offers.ts';
import {
  DO_NOT_DISRUPT,
  HOSTNAME,
  KARPENTER_DISRUPTED_TAINT,
  NODE_POOL,
  PROVISIONER,
  ZONE,
} from '../../../protocol/names.ts';
import { expression } from '../../support/objects.ts';
import { evict, mayEvict } from './disruption.ts';
import { deadlineOf, poolFor, poolsIn } from './pools.ts';
import { claimsIn, hasTaint, holds, isDeleting, isReady, nameOf, setConditions } from './read.ts';
import { setTaint, workloadsOn } from './read.ts';
import { cpuOf, zoneOf } from './scheduler.ts';

export const NOT_READY = 'node.kubernetes.io/not-ready';
const finalizers = ['karpenter.sh/termination'];
const STRIPS_TAINT_MS = 10_000;
/** How long a pending pod waits for a machine that is booting, before another is launched. */
const AWAITS_BOOT_MS = 60_000;

export function runKarpenter(cluster) {
  const { store, clock, waited, disturb } = cluster;
  provision(cluster);
  for (const claim of claimsIn(store)) {
    const node = store.find('nodes', nameOf(claim));
    if (isDeleting(claim)) terminate(cluster, claim, node);
    else if (
      (claim.kind === 'NodeClaim' && waited(claim, 'expiry', () => deadlineOf(store, claim) - clock.now())) ||
      !poolFor(store, claim)
    ) {
      disturb(`Karpenter deletes ${nameOf(claim)}`);
      store.delete(claim);
    } else if (!holds(claim, 'Initialized')) bringUp(cluster, claim, node);
    else if (hasTaint(node, KARPENTER_DISRUPTED_TAINT) && waited(node, 'strip', STRIPS_TAINT_MS)) {
      setTaint(store, node, KARPENTER_DISRUPTED_TAINT, undefined);
    }
  }
}

function bringUp(cluster, claim, node) {
  const { store, settings, waited } = cluster;
  if (!holds(claim, 'Launched')) {
    if (waited(claim, 'launch', settings.launchMs)) launch(cluster, claim);
  } else if (!node) {
    if (waited(claim, 'boot', settings.bootMs)) register(store, claim);
  } else if (!settings.neverReady && waited(node, 'ready', 500)) {
    setConditions(store, setTaint(store, node, NOT_READY, undefined), { Ready: true });
    store.update(node, { metadata: { labels: { 'karpenter.sh/initialized': 'true' } } });
    setConditions(store, claim, { Initialized: true, Ready: true });
  }
}

function launch({ store, types, settings }, claim) {
  const offer = offersFor(types, claim.spec.requirements, claim.metadata.labels).find(
    ({ type, labels }) =>
      fitsIn(toResources(claim.spec.resources?.requests), type.allocatable) && !settings.soldOut(labels),
  );
  if (!offer) return store.delete(claim);
  const [capacity, allocatable] = [offer.type.capacity, offer.type.allocatable].map(toQuantities);
  store.update(claim, { metadata: { labels: offer.labels, finalizers } });
  setConditions(store, claim, { Launched: true }, { providerID: `kwok://${nameOf(claim)}`, capacity, allocatable });
}

function register(store, claim) {
  const { name, labels } = claim.metadata;
  const { providerID, capacity, allocatable } = claim.status;
  store.create({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, finalizers, labels: { ...labels, [HOSTNAME]: name, 'karpenter.sh/registered': 'true' } },
    spec: { providerID, taints: [{ key: NOT_READY, effect: 'NoSchedule' }] },
    status: { capacity, allocatable, conditions: [{ type: 'Ready', status: 'False' }] },
  });
  setConditions(store, claim, { Registered: true }, { nodeName: name });
}

function terminate({ store, settings, waited, disturb }, claim, node) {
  if (node && !isDeleting(node)) return store.delete(setTaint(store, node, KARPENTER_DISRUPTED_TAINT, 'NoSchedule'));
  const pods = isReady(node) ? workloadsOn(store, nameOf(node)) : [];
  for (const pod of pods) {
    if (isDeleting(pod) || pod.metadata.annotations?.[DO_NOT_DISRUPT] || !mayEvict(store, pod)) continue;
    disturb(`Karpenter evicts ${nameOf(pod)}`);
    evict(store, pod);
  }
  if (pods.length > 0 || !waited(claim, 'shutdown', settings.shutdownMs)) return;
  if (workloadsOn(store, nameOf(claim)).length > 0) disturb(`${nameOf(claim)} goes with its pods`);
  if (node) store.remove(node);
  store.remove(claim);
}

function provision({ store, scheduler, settings, waited, waitAgain, dice, zones }) {
  const pool = poolsIn(store)[0];
  const pod = scheduler.longPending(settings.provisionMs);
  const isAwaited = (claim) => !holds(claim, 'Initialized') && !waited(claim, 'awaited', AWAITS_BOOT_MS);
  if (!pool || !pod || claimsIn(store).some(isAwaited)) return;
  waitAgain(pod, 'provision');
  const { spec } = pool.spec.template ?? { spec: { requirements: pool.spec.requirements } };
  const [kind, label] = pool.kind === 'NodePool' ? ['NodeClaim', NODE_POOL] : ['Machine', PROVISIONER];
  store.create({
    apiVersion: pool.apiVersion,
    kind,
    metadata: { name: `karpenter-${store.version}`, labels: { [label]: nameOf(pool) } },
    spec: {
      ...spec,
      requirements: [...spec.requirements, expression(ZONE, 'In', zoneOf(store, pod) ?? dice.pick(...zones))],
      resources: { requests: { cpu: `${cpuOf(pod) + 100}m` } },
    },
  });
}
