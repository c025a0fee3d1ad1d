// When a node has to go, however full it is.
import type { Deprovisioner, Reason } from '../../protocol/command.ts';
import type { Occasion } from '../../protocol/policy/settings.ts';
import { driftOf } from './drift.ts';
import { deadlineOf, type Machine } from './machines.ts';

/** In order of precedence. */
export const DEPROVISIONER_OF: Record<Reason, Deprovisioner> = {
  expired: 'expiration',
  drifted: 'drift',
  empty: 'emptiness',
  underutilized: 'consolidation',
};

export const isSwitchedOn = ({ settings }: Machine, reason: Reason) =>
  settings[`deprovisioners.${DEPROVISIONER_OF[reason]}`];

export const mustGo = (reason: Reason) => reason === 'expired' || reason === 'drifted';

// At its deadline Karpenter deletes a node with no budget and no replacement, so ebb has to be there first.
const [LEAD_SHARE, LEAST_LEAD_MS, MOST_LEAD_MS] = [0.05, 5 * 60_000, 24 * 3_600_000];

/** Even a short life leaves time for a replacement to boot, but most of it is still lived. */
const leadOf = (lifetimeMs: number) =>
  Math.min(Math.max(lifetimeMs * LEAD_SHARE, LEAST_LEAD_MS), MOST_LEAD_MS, lifetimeMs / 4);

/** When the reason became true, or will: the longest overdue go first. */
export function dueAt(machine: Machine, reason: Reason): number {
  const { claim } = machine;
  if (reason === 'expired') return deadlineOf(machine) - leadOf(claim?.lifetimeMs ?? 0);
  return reason === 'drifted' ? (driftOf(machine)?.since ?? Infinity) : 0;
}

/** From then on no workload delays its expiry, so that half of the lead is left to replace it in. */
export const lastCallOf = (machine: Machine, occasion: Occasion) =>
  occasion === 'expired' ? deadlineOf(machine) - leadOf(machine.claim?.lifetimeMs ?? 0) / 2 : Infinity;

export function dueReasons(machine: Machine, now: number): Reason[] {
  return [
    ...(dueAt(machine, 'expired') <= now ? (['expired'] as const) : []),
    ...(driftOf(machine) ? (['drifted'] as const) : []),
  ];
}
