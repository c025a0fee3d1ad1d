import type { InstanceType } from '../../../protocol/cluster/prices.ts';
import type { Labels, Resources } from '../../../protocol/cluster/scheduling.ts';
import { CAPACITY_TYPE, INSTANCE_TYPE, ZONE } from '../../../protocol/names.ts';
import { formatAmount, parseAmount } from '../../../protocol/quantity.ts';
import { canonicalRequirements, selects } from '../../../protocol/selectors.ts';
import type { Quantities, Requirement } from '../objects.ts';

/** A machine that can be bought, with the labels that its node would have. Micro-dollars an hour. */
export type Offer = { type: InstanceType; price: number; labels: Labels };

export const satisfies = (labels: Labels, requirements: Requirement[]) =>
  selects(canonicalRequirements(requirements), labels);

/** What the requirements allow, cheapest first. */
export function offersFor(types: InstanceType[], requirements: Requirement[], given: Labels = {}): Offer[] {
  const selector = canonicalRequirements(requirements);
  // A label that no machine has by nature gets its value from the requirement itself.
  const derived = selector.flatMap(({ key, operator, values }) => (operator === 'In' ? [[key, values[0]!]] : []));
  const base = { ...(Object.fromEntries(derived) as Labels), ...given };
  return types
    .flatMap((type) =>
      type.offerings
        .filter(({ available }) => available)
        .map(({ zone, capacityType, price }) => {
          const place = { [INSTANCE_TYPE]: type.name, [CAPACITY_TYPE]: capacityType, ...(zone && { [ZONE]: zone }) };
          return { type, price: price ?? 0, labels: { ...base, ...type.labels, ...place } };
        }),
    )
    .filter(({ labels }) => selects(selector, labels))
    .sort((a, b) => a.price - b.price);
}

/** Dollars an hour for the machine with these labels; 0 if it has not launched or is not in the catalog. */
export function priceOf(types: InstanceType[], labels: Labels = {}): number {
  const offering = types
    .find(({ name }) => name === labels[INSTANCE_TYPE])
    ?.offerings.find(({ zone, capacityType }) => zone === labels[ZONE] && capacityType === labels[CAPACITY_TYPE]);
  return (offering?.price ?? 0) / 1e6;
}

const mapValues = <From, To>(record: Record<string, From>, to: (value: From, name: string) => To) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, to(value, name)]));

export const toResources = (quantities: Quantities = {}): Resources =>
  mapValues(quantities, (quantity, name) => parseAmount(name, quantity) ?? 0);

export const toQuantities = (resources: Resources): Quantities =>
  mapValues(resources, (amount, name) => formatAmount(name, amount));

export function sum(all: Resources[]): Resources {
  const total: Resources = {};
  for (const [name, amount] of all.flatMap((part) => Object.entries(part))) total[name] = (total[name] ?? 0) + amount;
  return total;
}

export const fitsIn = (requests: Resources, room: Resources) =>
  Object.entries(requests).every(([name, amount]) => amount <= (room[name] ?? 0));
