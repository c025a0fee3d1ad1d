// The parts of a claim for a launch that are the same in both of Karpenter's APIs.
import type { Labels, Resources } from '../cluster/scheduling.ts';
import type { Launch } from '../command.ts';
import { CAPACITY_TYPE, INSTANCE_TYPE, ZONE } from '../names.ts';
import type { Requirement } from './node-pool.ts';

/** Some providers name the node after the claim, and a host name is a label value of at most 63 characters. */
const MAX_PREFIX = 40;

/** The same for every attempt, so that a repeated create is harmless. */
export const claimName = (pool: string, command: string, index: number) =>
  `${pool.slice(0, MAX_PREFIX).replace(/[.-]+$/, '')}-${command}-${index}`;

/** The values that the claim allows for each key that it narrows. */
export function pins(launch: Launch, labels: Labels): Map<string, string[]> {
  const pinned = new Map(Object.entries(labels).map(([key, value]) => [key, [value]]));
  pinned.set(CAPACITY_TYPE, [launch.capacityType]);
  if (launch.zone !== null) pinned.set(ZONE, [launch.zone]);
  if (launch.instanceType !== null) {
    pinned.set(INSTANCE_TYPE, [...new Set([launch.instanceType, ...launch.alternatives])]);
  }
  return pinned;
}

export const minValues = (requirements: Requirement[], key: string) =>
  Math.max(0, ...requirements.map((entry) => (entry.key === key ? (entry.minValues ?? 0) : 0)));

export function narrow(requirements: Requirement[], pinned: Map<string, string[]>): Requirement[] {
  const narrowed = [...pinned].map(([key, values]) => {
    // The API refuses a minimum above the number of values, and a forecast holds for one zone only.
    const least = Math.min(minValues(requirements, key), values.length);
    return { key, operator: 'In', values, ...(least > 0 && { minValues: least }) };
  });
  return [...requirements.filter(({ key }) => !pinned.has(key)), ...narrowed];
}

export const quantities = (resources: Resources) =>
  Object.fromEntries(
    Object.entries(resources)
      .filter(([, amount]) => amount > 0)
      .map(([name, amount]) => [name, name === 'cpu' ? `${amount}m` : `${amount}`]),
  );
