// Karpenter's NodeOverlays: changes to the price and the extended resources of the instance types that they select.
import type { InstanceType, Offering, Overlay } from '../cluster/prices.ts';
import type { Labels, Resources } from '../cluster/scheduling.ts';
import { CAPACITY_TYPE, INSTANCE_TYPE, ZONE } from '../names.ts';
import { selects } from '../selectors.ts';

/** For each thing that overlays can set (an offering's price, a resource), those that set it, the winner first. */
type Setters = Map<Offering | string, Overlay[]>;
type Overlaid = { type: InstanceType; offerings: Offering[]; labels: Labels[]; setters: Setters };

/**
 * The types as one pool sees them. Only the heaviest overlay sets a price or a resource: they do not add up. One that
 * clashes with another of its own weight is ignored altogether, as Karpenter ignores it.
 * An offering for every zone is split where an overlay names zones; those that name their zone come first, and win.
 */
export function applyOverlays(types: InstanceType[], overlays: Overlay[], poolLabels: Labels): InstanceType[] {
  if (overlays.length === 0) return types;
  const zones = namedZones(overlays);
  const overlaid = types.map((type): Overlaid => {
    const offerings = splitByZone(type.offerings, zones);
    const shared = { ...poolLabels, ...type.labels, [INSTANCE_TYPE]: type.name };
    const labels = offerings.map((of) => ({ ...shared, [ZONE]: of.zone ?? '*', [CAPACITY_TYPE]: of.capacityType }));
    return { type, offerings, labels, setters: new Map() };
  });

  for (const overlay of overlays.toSorted((a, b) => b.weight - a.weight || (a.name > b.name ? -1 : 1))) {
    const targets = overlaid.flatMap((one) => targetsOf(overlay, one).map((target) => [one.setters, target] as const));
    if (targets.some(([setters, target]) => setters.get(target)?.at(-1)?.weight === overlay.weight)) continue;
    for (const [setters, target] of targets) setters.set(target, [...(setters.get(target) ?? []), overlay]);
  }
  return overlaid.map(rebuild);
}

const namedZones = (overlays: Overlay[]) =>
  new Set(
    overlays.flatMap(({ requirements }) => requirements.flatMap(({ key, values }) => (key === ZONE ? values : []))),
  );

const splitByZone = (offerings: Offering[], zones: Set<string>) => [
  ...offerings.filter(({ zone }) => zone !== null),
  ...offerings.flatMap((offering) =>
    offering.zone === null ? [...zones, null].map((zone) => ({ ...offering, zone })) : [],
  ),
];

/** Resources belong to the whole type, so one selected offering is enough to add them. */
function targetsOf(overlay: Overlay, { offerings, labels }: Overlaid): (Offering | string)[] {
  const selected = offerings.filter((_, index) => selects(overlay.requirements, labels[index]!));
  if (selected.length === 0) return [];
  const setsPrice = overlay.price !== undefined || overlay.adjustment !== undefined;
  return [...(setsPrice ? selected : []), ...Object.keys(overlay.capacity)];
}

function rebuild({ type, offerings, setters }: Overlaid): InstanceType {
  if (setters.size === 0) return type;
  const added: Resources = {};
  for (const [target, [winner]] of setters) if (typeof target === 'string') added[target] = winner!.capacity[target]!;
  return {
    ...type,
    capacity: { ...type.capacity, ...added },
    allocatable: withResources(type.allocatable, added),
    offerings: offerings.map((offering) => ({
      ...offering,
      price: repriced(offering.price, setters.get(offering)?.[0]),
    })),
  };
}

function withResources(allocatable: Resources, added: Resources): Resources {
  if (allocatable.memory === undefined) return allocatable; // A size that is unknown stays so.
  let memory = allocatable.memory;
  for (const [name, amount] of Object.entries(added)) if (name.startsWith('hugepages-')) memory -= amount;
  return { ...allocatable, ...added, memory: Math.max(0, memory) };
}

function repriced(price: number | null, overlay: Overlay | undefined): number | null {
  if (overlay?.price !== undefined) return overlay.price;
  if (price === null || !overlay?.adjustment) return price;
  const { amount, percent } = overlay.adjustment;
  return Math.max(0, Math.round(percent ? price * (1 + amount / 100) : price + amount));
}
