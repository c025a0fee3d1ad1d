import type { Budget, ClaimFact, NodeFact, Policy, PoolFact } from '../../protocol/cluster/facts.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import type { CommandRecord } from '../../protocol/command.ts';
import { KARPENTER_DISRUPTED_TAINT } from '../../protocol/names.ts';
import type { Settings } from '../../protocol/policy/settings.ts';
import { compareText, selects } from '../../protocol/selectors.ts';
import { budgetsOf } from './pace.ts';
import { settingsOf } from './settings.ts';

/** A node with its claim and pool. One that is still booting has only a claim; a plain node has no claim. */
export type Machine = {
  /** The node's name or, until there is a node, the claim's. */
  name: string;
  node: NodeFact | undefined;
  claim: ClaimFact | undefined;
  pool: PoolFact | undefined;
  /** Also of a pool that was not found. */
  poolName: string | undefined;
  /** Its pool's, or those that stand in for them. */
  budgets: readonly Budget[] | undefined;
  settings: Settings;
  /** Of the command that is removing it. */
  record: CommandRecord | undefined;
  initialized: boolean;
  deleting: boolean;
};

/** A node of Karpenter's is in no group, even while its claim is missing. */
export const groupOf = (node: NodeFact, { groups }: Policy) =>
  node.pool === undefined ? groups?.find(({ selector }) => selects(selector, node.labels))?.pool : undefined;

/** Pods change far more often than the facts that machines are joined from. */
const lastJoined = new WeakMap<ClusterState, { facts: unknown[]; machines: Machine[] }>();

/** Sorted by name. `records` overrides what the nodes carry, for writes that the state does not show yet. */
export function machinesOf(state: ClusterState, records: Record<string, CommandRecord | null> = {}): Machine[] {
  if (Object.keys(records).length > 0) return joinMachines(state, records);
  const { nodes, claims, pools } = state.tables;
  const facts = [state.policy, ...nodes.values(), ...claims.values(), ...pools.values()];
  let last = lastJoined.get(state);
  if (last?.facts.length !== facts.length || last.facts.some((fact, index) => fact !== facts[index])) {
    lastJoined.set(state, (last = { facts, machines: joinMachines(state, records) }));
  }
  return [...last.machines];
}

function joinMachines(state: ClusterState, records: Record<string, CommandRecord | null>): Machine[] {
  const { nodes, claims, pools } = state.tables;
  const { policy } = state;
  const unpaired = new Map([...claims.values()].map((claim) => [claim.providerId || claim.name, claim]));
  const join = (name: string, node: NodeFact | undefined, claim: ClaimFact | undefined): Machine => {
    const record = Object.hasOwn(records, name) ? records[name] : node?.record;
    const named = claim && pools.get(claim.pool);
    const pool = claim ? (named?.api === claim.api ? named : undefined) : groupOf(node!, policy);
    return {
      name,
      node,
      claim,
      pool,
      poolName: claim?.pool ?? pool?.name,
      budgets: pool && budgetsOf(pool, policy),
      settings: settingsOf(pool, policy),
      record: record === 'unreadable' || record === null ? undefined : record,
      initialized: node !== undefined && (claim === undefined || claim.initializedAt !== undefined),
      deleting: Boolean(node?.deleting || claim?.deleting),
    };
  };
  const machines = [...nodes.values()].map((node) => {
    const claim = unpaired.get(node.providerId);
    unpaired.delete(node.providerId);
    return join(node.name, node, claim);
  });
  for (const claim of unpaired.values()) machines.push(join(claim.name, undefined, claim));
  return machines.sort((a, b) => compareText(a.name, b.name));
}

/** By ebb, or by whoever deleted it. */
export const isBeingDrained = ({ deleting, record }: Machine) =>
  deleting || (record !== undefined && record.phase !== 'waiting');

/** Karpenter and Cluster Autoscaler taint a node before they drain it. */
export const isTakenByAutoscaler = ({ node }: Machine) =>
  node?.taints.some(({ key }) => key === KARPENTER_DISRUPTED_TAINT || key === 'ToBeDeletedByClusterAutoscaler') ??
  false;

/** Replacements launched ahead: no node of their command has begun to drain. */
export function unusedReplacements(machines: readonly Machine[]): Machine[] {
  const started = new Map<string, boolean>();
  for (const { record } of machines) {
    if (record) started.set(record.id, started.get(record.id) === true || record.phase !== 'waiting');
  }
  return machines.filter(({ claim }) => claim?.command !== undefined && started.get(claim.command) === false);
}

export const lifetimeOf = ({ claim, pool }: Machine) => claim?.lifetimeMs ?? pool?.lifetimeMs;

/** When its lifetime ends. From then on it goes, whether its pods fit elsewhere or not. */
export function deadlineOf({ node, claim, pool }: Machine): number {
  if (claim?.lifetimeMs !== undefined) return claim.createdAt + claim.lifetimeMs;
  // A node can be older than a claim that was made to take it in. One of unknown age never expires.
  return Math.min(claim?.createdAt || Infinity, node?.createdAt || Infinity) + (pool?.lifetimeMs ?? Infinity);
}
