// Which of the proposed commands the budgets have room for now. Whether they are sound is for the simulator to say.
import type { Blocker, Command, Proposal, Reason } from '../../protocol/command.ts';
import type { Places } from '../../workers/rules/budgets.ts';
import { Quotas } from '../../workers/rules/controls/quotas.ts';
import type { Machine } from '../../workers/rules/machines.ts';
import { LaunchAhead } from './launch-ahead.ts';
import { restrict, type Proposed } from './proposals.ts';
import type { Removal, View } from './view.ts';

const MOST_NAMED = 3;

export type Batch = { chosen: Proposed[]; held: Map<string, Blocker> };

type Input = {
  queue: Proposed[];
  /** Waiting nodes that could start. They were admitted earlier, so the free places are theirs first. */
  startable: Removal[];
  /** Whether a proposal was made knowing of every launch that was admitted. */
  knowsLaunches: (proposal: Proposal) => boolean;
};

function budgetBlocker(places: Places, { poolName }: Machine): Blocker {
  const holders = places.holders(poolName);
  const named = holders
    .slice(0, MOST_NAMED)
    .map(({ name, node }) => (node?.ready ? name : `${name} (not Ready)`))
    .join(', ');
  const more = holders.length > MOST_NAMED ? ` and ${holders.length - MOST_NAMED} more` : '';
  return {
    code: 'budget',
    message: `the budget of pool ${poolName} is held by ${named}${more}`,
    object: poolName,
  };
}

/** Karpenter waits for ever on a deleted node whose pod may not be evicted. */
function keepsPlace(machine: Machine, view: View): boolean {
  const { name, record, deleting, node } = machine;
  return deleting ? view.podVeto(machine, view.pods.on(name)) !== undefined : !record && !node?.ready;
}

export function chooseBatch(view: View, { queue, startable, knowsLaunches }: Input): Batch {
  const batch: Batch = { chosen: [], held: new Map() };
  const places = view.places();
  const [ahead, quotas] = [new LaunchAhead(view), new Quotas(view.controls.scene)];
  const inFlight = new Set(view.removals.map(({ record }) => record.id));
  const taken = new Set<string>();
  /** Places that nothing will free, by pool. */
  const blocked = new Map<string | undefined, Set<string>>();
  /** Nodes admitted with no launch that wait for others' replacements, and so hold no place, by pool. */
  const parked = new Map<string | undefined, number>();
  let launchingFrom: Proposal | undefined;

  const starting = new Set(startable.map(({ name }) => name));
  for (const removal of view.removals) {
    const { name, poolName, record } = removal;
    if (starting.has(name)) places.take(removal, record.reason);
    else if (record.phase === 'waiting' && record.launch.length === 0) {
      parked.set(poolName, (parked.get(poolName) ?? 0) + 1);
    }
  }

  function hold(name: string, blocker: Blocker | undefined): boolean {
    if (blocker && !batch.held.has(name)) batch.held.set(name, blocker);
    return blocker !== undefined;
  }

  function isFree({ name, uid }: Command['remove'][number], reason: Reason): boolean {
    const machine = view.machine(name);
    if (machine?.node?.uid !== uid || machine.record || machine.deleting || taken.has(name)) return false;
    // A replacement is empty until its command's pods arrive.
    if (inFlight.has(machine.claim?.command ?? '')) return false;
    return !hold(name, view.nodeVeto(machine, reason) ?? view.backingOff(machine));
  }

  function takeQuota(name: string, reason: Reason, getsPlace: typeof takePlace): boolean {
    const about = { machine: view.machine(name)!, occasion: reason };
    if (hold(name, quotas.refusal(about)) || !getsPlace(name, reason)) return false;
    quotas.take(about);
    return true;
  }

  function takePlace(name: string, reason: Reason): boolean {
    const machine = view.machine(name)!;
    const pool = machine.poolName;
    if ((parked.get(pool) ?? 0) >= view.allowed(pool, reason)) return false;
    return places.take(machine, reason) || !hold(name, budgetBlocker(places, machine));
  }

  function willGetPlace(name: string, reason: Reason): boolean {
    const machine = view.machine(name)!;
    const pool = machine.poolName;
    if (!blocked.has(pool)) {
      const stuck = places.holders(pool).filter((holder) => keepsPlace(holder, view));
      blocked.set(pool, new Set(stuck.map((holder) => holder.name)));
    }
    const others = blocked.get(pool)!.size - Number(blocked.get(pool)!.has(name));
    return others < view.allowed(pool, reason) || !hold(name, budgetBlocker(places, machine));
  }

  function mayLaunch({ remove, launch, reason }: Command, proposal: Proposal): boolean {
    // Two proposals do not know of each other's launches, and might buy the same room twice.
    if (!knowsLaunches(proposal) || (launchingFrom ?? proposal) !== proposal) return false;
    if (!remove.every(({ name }) => willGetPlace(name, reason))) return false;
    const budget = Math.min(...remove.map(({ name }) => view.allowed(view.machine(name)!.poolName, reason)));
    const blocker = ahead.take(launch, budget);
    for (const { name } of remove) hold(name, blocker);
    if (!blocker) launchingFrom = proposal;
    return !blocker;
  }

  // A later launch is sized for what the commands before it leave, so they must not lose their turn or room to it.
  const lastLaunch = new Map(
    queue.flatMap(({ command, proposal }, index) => (command.launch.length > 0 ? [[proposal, index] as const] : [])),
  );
  for (const [index, proposed] of queue.entries()) {
    const getsPlace =
      index < (lastLaunch.get(proposed.proposal) ?? 0) && knowsLaunches(proposed.proposal) ? willGetPlace : takePlace;
    const { reason, launch } = proposed.command;
    const distinct = new Set(proposed.command.remove.map(({ name }) => name)).size === proposed.command.remove.length;
    let command = distinct ? restrict(proposed.command, (node) => isFree(node, reason)) : undefined;
    if (command && launch.length === 0) command = restrict(command, ({ name }) => takeQuota(name, reason, getsPlace));
    if (!command || (launch.length > 0 && !mayLaunch(command, proposed.proposal))) continue;
    batch.chosen.push({ ...proposed, command });
    for (const { name } of command.remove) taken.add(name);
  }
  for (const name of taken) batch.held.delete(name);
  return batch;
}
