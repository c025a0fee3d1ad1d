// Parts that many kinds share. Every schema in this folder drops the fields that it does not name.
// Dumps write an absent field as null as often as they leave it out.
import { z } from 'zod';
import { parseMillis } from '../quantity.ts';

export const text = z.string().nullish();
export const integer = z.number().int().nullish();
export const flag = z.boolean().nullish();
export const list = <Item extends z.ZodType>(item: Item) => z.array(item).nullish();
export const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).nullish();
/** A section that matters only by being there. */
export const presence = section({});

export const labels = z.record(z.string(), z.string()).nullish();

/** Rancher's support bundles write an absent time as the word. */
const NO_TIME = 'null';
export const time = z
  .string()
  .refine(
    (value) => value === NO_TIME || !Number.isNaN(Date.parse(value)),
    'expected a time such as 2027-01-02T12:00:00Z',
  )
  .nullish();
export const timeOf = (value: z.infer<typeof time>) => (value && value !== NO_TIME ? Date.parse(value) : undefined);

const quantity = z
  .union([z.string(), z.number()], 'expected a quantity')
  .refine((value) => (parseMillis(value) ?? -1n) >= 0n, 'expected a quantity of 0 or more, such as 500m or 2Gi');
export const ResourceList = z.record(z.string(), quantity).nullish();
export type ResourceList = z.infer<typeof ResourceList>;

export const Expression = z.object({ key: z.string(), operator: z.string(), values: list(z.string()) });
export type Expression = z.infer<typeof Expression>;

export const LabelSelector = section({ matchLabels: labels, matchExpressions: list(Expression) });
export type LabelSelector = z.infer<typeof LabelSelector>;

export const NodeSelectorTerm = z.object({ matchExpressions: list(Expression), matchFields: list(Expression) });
export type NodeSelectorTerm = z.infer<typeof NodeSelectorTerm>;
export const NodeSelector = section({ nodeSelectorTerms: list(NodeSelectorTerm) });

export const Taints = list(z.object({ key: z.string(), value: text, effect: z.string() }));
export type Taints = z.infer<typeof Taints>;

export const Condition = z.object({ type: z.string(), status: text });

/** Annotations can hold anything, whole manifests included, so each kind names those that it keeps. */
export const annotations = <const Key extends string>(...keys: Key[]) =>
  section(Object.fromEntries(keys.map((key) => [key, text])) as Record<Key, typeof text>);

export const identity = { name: z.string().min(1), uid: text };
export const lifetime = { creationTimestamp: time, deletionTimestamp: time };
export const ownerReferences = list(
  z.object({ apiVersion: text, kind: z.string(), name: z.string(), uid: text, controller: flag }),
);
