// Guarantees 5 and 7: once the faults are healed the work ends, nothing is left, and nothing more happens.
import { RECORD } from '../../../protocol/names.ts';
import { consolidates, deadlineOf, isDrifted, poolFor } from '../cluster/pools.ts';
import { claimOf, claimsIn, commandOf, isDeleting, nameOf, pdbOf, poolOf, taintsOf } from '../cluster/read.ts';
import { workloadsOn } from '../cluster/read.ts';
import { isEbbs } from './manners.ts';
import { pausesOf } from './pauses.ts';
import { vetoesOf } from './vetoes.ts';

/** Longer than consolidation takes to think again. */
const QUIET_MS = 35_000;
/** Longer than the backoffs that one run's faults can add up to. */
const FINISHES_MS = 2 * 3_600_000;
/** Longer than any deadline that can pass here with no write. */
const STANDS_STILL_MS = 15 * 60_000;
/** Lifetimes here are so long that a node this near Karpenter's own deadline is due. */
const DUE_MS = 3_600_000;

const living = (store, plural) => store.all(plural).filter((object) => !isDeleting(object));

export function leftovers(store) {
  const isTouched = (node) => node.metadata.annotations?.[RECORD] || taintsOf(node).some(({ key }) => isEbbs(key));
  const isLeaving = (node) => isDeleting(claimOf(store, node) ?? node);
  return [
    ...living(store, 'nodes')
      .filter((node) => isTouched(node) && !isLeaving(node))
      .map((node) => `${nameOf(node)} has a taint or record`),
    ...claimsIn(store)
      .filter((claim) => commandOf(claim) && !isDeleting(claim))
      .map((claim) => `${nameOf(claim)} is still a replacement`),
  ];
}

/** Nodes that have to go and can. Whether an underused one should is the planner's judgement, and not checked. */
function workLeft({ store, clock }) {
  const hanging = new Set(store.all('nodes').filter(isDeleting).map(poolOf));
  return living(store, 'nodes').flatMap((node) => {
    const [claim, pods] = [claimOf(store, node), workloadsOn(store, nameOf(node))];
    const held =
      vetoesOf(store, node).length > 0 ||
      pausesOf(store, poolOf(node)).length > 0 ||
      hanging.has(poolOf(node)) ||
      pods.some((pod) => pdbOf(store, pod)?.status.disruptionsAllowed === 0 || pod.spec.topologySpreadConstraints);
    const leadMs = claim?.kind === 'NodeClaim' ? DUE_MS : 0;
    const due =
      isDrifted(claim) ||
      deadlineOf(store, claim) - clock.now() < leadMs ||
      (consolidates(poolFor(store, node)) && pods.length === 0);
    return due && !held ? [`${nameOf(node)} should have gone`] : [];
  });
}

export async function finish(simulation) {
  const { clock, store, writes, dryRun, fleet, cluster } = simulation;
  const canWork = () => !dryRun && !fleet.halted && cluster.settings.unneededMs < Infinity;
  const healedAt = clock.now();
  const unfinished = () => [...leftovers(store), ...(canWork() ? workLeft(simulation) : [])];
  const quietMs = () => clock.now() - Math.max(healedAt, writes.at(-1)?.at ?? 0);
  const isDone = () => !simulation.busy && quietMs() >= QUIET_MS && unfinished().length === 0;
  await simulation.run(FINISHES_MS, () => isDone() || (quietMs() >= STANDS_STILL_MS && leftovers(store).length > 0));
  if (isDone()) return;
  const [left] = unfinished();
  simulation.fail(left ? `guarantee 7: ${left}` : 'guarantee 5: the cluster never comes to rest');
  await simulation.run(1);
}
