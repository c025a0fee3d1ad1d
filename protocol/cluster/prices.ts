// What can be bought, and for how much. Prices are whole micro-dollars an hour.
import { z } from 'zod';
import { Labels, Requirement, Resources } from './scheduling.ts';

export const Offering = z.object({
  /** `null` for every zone. */
  zone: z.string().nullable(),
  capacityType: z.string(),
  price: z.number().nullable(),
  available: z.boolean(),
  /** Machines left in a reservation. */
  remaining: z.number().optional(),
});
export type Offering = z.infer<typeof Offering>;

export const InstanceType = z.object({
  name: z.string(),
  /** Those that every node of the type carries, such as its architecture. */
  labels: Labels,
  /** What counts towards a pool's limits. */
  capacity: Resources,
  /** Empty where the source gives only prices: the type can then be launched only if a live node shows its size. */
  allocatable: Resources,
  offerings: z.array(Offering),
});
export type InstanceType = z.infer<typeof InstanceType>;

export const Catalog = z.object({
  /** For people: a file name, or "built-in AWS on-demand prices". */
  source: z.string(),
  region: z.string().nullable(),
  date: z.string().nullable(),
  /** The sign or code of a price list that is not in dollars. */
  currency: z.string().optional(),
  /** Built-in prices are only an estimate outside their region. */
  builtIn: z.boolean(),
  types: z.array(InstanceType),
});
export type Catalog = z.infer<typeof Catalog>;

/** A Karpenter NodeOverlay. */
export const Overlay = z.object({
  name: z.string(),
  weight: z.number(),
  requirements: z.array(Requirement),
  price: z.number().optional(),
  /** Added to the price: an amount, or a percentage of it. */
  adjustment: z.object({ amount: z.number(), percent: z.boolean() }).optional(),
  capacity: Resources,
});
export type Overlay = z.infer<typeof Overlay>;
