// Questions about raw objects. None goes through ebb's reducer or rules, so a mistake there cannot hide here too.
import { COMMAND, DRAIN_TAINT, NODE_POOL, PLAIN_TAINTS, PROVISIONER, RECORD } from '../../../protocol/names.ts';

export const nameOf = (object) => object.metadata.name;
export const isDeleting = (object) => object.metadata.deletionTimestamp !== undefined;
const typeFor = ({ kind }, type) => (kind === 'Machine' && type !== 'Ready' ? `Machine${type}` : type);
export const holds = (object, type) =>
  object?.status?.conditions?.some((one) => one.type === typeFor(object, type) && one.status === 'True') ?? false;
export const isReady = (object) => holds(object, 'Ready');
export const isHealthy = (pod) => isReady(pod) && !isDeleting(pod);

export const ownerOf = (pod) => pod.metadata.ownerReferences?.[0];
export const isDaemon = (pod) => ownerOf(pod)?.kind === 'DaemonSet';
export const matches = ({ matchLabels }, { metadata: { labels } }) =>
  Object.entries(matchLabels).every(([key, value]) => labels?.[key] === value);

/** The label that puts a plain node in a group. */
export const GROUP = 'group';
export const poolOf = ({ metadata: { labels } }) => labels?.[NODE_POOL] ?? labels?.[PROVISIONER] ?? labels?.[GROUP];
export const CLAIMS = ['nodeclaims', 'machines'];
export const claimsIn = (store) => CLAIMS.flatMap(store.all);
/** A node has the name of its claim. */
export const claimOf = (store, node) => store.find('nodeclaims', nameOf(node)) ?? store.find('machines', nameOf(node));
export const commandOf = (claim) => claim?.metadata.labels?.[COMMAND];
export const recordOf = (node) => JSON.parse(node?.metadata.annotations?.[RECORD] ?? 'null') ?? undefined;
export const taintsOf = (node) => node?.spec.taints ?? [];
export const hasTaint = (node, key) => taintsOf(node).some((taint) => taint.key === key);
export const isDraining = (node) => hasTaint(node, DRAIN_TAINT) || hasTaint(node, PLAIN_TAINTS[DRAIN_TAINT]);

export const podsOn = (store, node) => store.all('pods').filter(({ spec }) => spec.nodeName === node);
export const workloadsOn = (store, node) => podsOn(store, node).filter((pod) => !isDaemon(pod));
export const podsOf = (store, owner) => store.all('pods').filter((pod) => ownerOf(pod)?.name === owner);
export const controllers = (store) => [...store.all('replicasets'), ...store.all('statefulsets')];
export const controllerOf = (store, pod) => controllers(store).find((one) => nameOf(one) === ownerOf(pod)?.name);
export const pdbOf = (store, pod) => store.all('poddisruptionbudgets').find(({ spec }) => matches(spec.selector, pod));

export function setConditions(store, object, statuses, status = {}) {
  const lastTransitionTime = store.timestamp();
  const added = Object.entries(statuses).map(([type, on]) => ({
    type: typeFor(object, type),
    status: on ? 'True' : 'False',
    lastTransitionTime,
  }));
  const conditions = [
    ...(object.status?.conditions ?? []).filter(({ type }) => added.every((one) => one.type !== type)),
    ...added,
  ];
  return store.update(object, { status: { ...status, conditions } });
}

export function setTaint(store, node, key, effect) {
  const others = taintsOf(store.get('nodes', nameOf(node))).filter((taint) => taint.key !== key);
  return store.update(node, { spec: { taints: effect ? [...others, { key, effect }] : others } });
}
