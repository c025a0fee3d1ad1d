// What the cluster's own objects say: who is in charge of each pool, whether ebb is at work, and what nodes cost.
import { z } from 'zod';
import type { PoolFact } from '../../../protocol/cluster/facts.ts';
import type { ClusterState } from '../../../protocol/cluster/state.ts';
import { INSTANCE_TYPE, OWN_OBJECT_NAME } from '../../../protocol/names.ts';
import { describePause } from '../../../protocol/pause.ts';
import { capacityTypeOf, labelsOf, PriceList, wellKnown } from '../../../workers/market/price-list.ts';
import { machinesOf } from '../../../workers/rules/machines.ts';
import { isTouched } from '../../executor/api.ts';
import { listOf, plural } from '../../files/words.ts';
import { hasStatus, unlessMissing, type KubeClient } from '../../kubernetes/client.ts';
import { findingsOf, type Finding } from './finding.ts';

const namesOf = (named: { name: string }[]) =>
  listOf(
    named.map(({ name }) => name),
    8,
  );

export function checkFences({ tables, policy }: ClusterState): Finding[] {
  const { ok, warning, failure } = findingsOf('fence');
  const pools = [...tables.pools.values(), ...(policy.groups ?? []).map(({ pool }) => pool)];
  const [adopted, others] = [pools.filter((pool) => pool.adopted), pools.filter((pool) => !pool.adopted)];
  const trouble = ({ name, fenced, budgets }: PoolFact) => {
    if (!fenced) {
      const fix = `Run \`ebb adopt ${name}\`, and put the same change in the pool's manifest, or a sync undoes it.`;
      return failure(`pool ${name} is adopted, but Karpenter is not fenced out, so ebb leaves it alone`, fix);
    }
    const isFrozen = budgets?.some(({ nodes, reasons, schedule }) => !reasons && !schedule && /^0+%?$/.test(nodes));
    return isFrozen
      ? warning(`pool ${name} has a budget of 0, so no node goes`, 'Raise it, unless that is meant.')
      : [];
  };
  const fenced = adopted.filter((pool) => pool.fenced);
  const adoptable = others.find((pool) => !pool.static);
  return [
    ...(fenced.length > 0 ? [ok(`ebb is in charge of ${namesOf(fenced)}`)] : []),
    ...adopted.flatMap(trouble),
    ...(others.length > 0 ? [ok(`not adopted, and only reported on: ${namesOf(others)}`)] : []),
    ...(adopted.length === 0 && adoptable
      ? [warning('no pool is adopted, so ebb changes nothing', `When you are ready: \`ebb adopt ${adoptable.name}\`.`)]
      : []),
  ];
}

/** Three times a Lease's life, to allow for clocks that differ. */
const RENEWED_WITHIN_MS = 60_000;
const Lease = z.object({ spec: z.object({ holderIdentity: z.string(), renewTime: z.string() }) });

/** Resolves to `null` if the Lease may not be read. */
async function holderOf(kube: KubeClient, namespace: string): Promise<string | undefined | null> {
  const target = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases', namespace, name: OWN_OBJECT_NAME };
  try {
    const spec = Lease.safeParse(await unlessMissing(kube.get(target))).data?.spec;
    return spec && Date.now() - Date.parse(spec.renewTime) < RENEWED_WITHIN_MS ? spec.holderIdentity : undefined;
  } catch (error) {
    if (hasStatus(error, 403)) return null;
    throw error;
  }
}

export async function checkActivity(kube: KubeClient, namespace: string, state: ClusterState): Promise<Finding[]> {
  const { ok, warning, failure } = findingsOf('activity');
  const pauses = state.pauses.active.map((pause) =>
    warning(describePause(pause), `To lift it: \`ebb resume${pause.pool ? ` ${pause.pool}` : ''}\`.`),
  );
  const holder = await holderOf(kube, namespace);
  if (holder !== undefined)
    return [...(holder ? [ok(`the executor on ${holder.split('_')[0]} is at work`)] : []), ...pauses];

  const idle = `no executor holds the Lease in ${namespace}`;
  const fix = 'Start `ebb run`, or give the pool back with `ebb release POOL`.';
  const tainted = [...state.tables.nodes.values()].filter((node) => isTouched(node) && !node.deleting);
  if (tainted.length > 0) return [failure(`${idle}, and ebb's taints are on ${namesOf(tainted)}`, fix), ...pauses];
  const fenced = [...state.tables.pools.values()].filter((pool) => pool.adopted && pool.fenced);
  const unattended = `${idle}, so nobody consolidates ${namesOf(fenced)} or replaces drifted nodes there`;
  return [fenced.length > 0 ? warning(unattended, fix) : ok(idle), ...pauses];
}

export function checkPrices(state: ClusterState): Finding[] {
  const { ok, warning } = findingsOf('prices');
  const machines = machinesOf(state).filter(({ node }) => node && !node.controlPlane);
  const list = new PriceList(state, machines, 'live');
  const unpriced = machines.filter((machine) => list.priceOf(machine.pool, labelsOf(machine)) === null).map(labelsOf);
  const kinds = new Set(unpriced.map((of) => `${wellKnown(of, INSTANCE_TYPE) ?? 'untyped'} (${capacityTypeOf(of)})`));
  const { source, date, region } = state.catalog;
  const title = `${source}${date ? ` of ${date}` : ''}`;
  const fix = "Pass --catalog with your own prices: a file, or the address of Karpenter's /metrics.";
  const findings = [
    ...(list.estimated
      ? [warning(`the built-in prices are those of ${region}, so here ebb launches no node in order to save`, fix)]
      : []),
    ...(unpriced.length > 0
      ? [warning(`${title} has no price for ${plural(unpriced.length, 'node')}: ${listOf([...kinds])}`, fix)]
      : []),
  ];
  return findings.length > 0 ? findings : [ok(`${title} has a price for every node`)];
}
