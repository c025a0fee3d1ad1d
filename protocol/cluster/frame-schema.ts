// Apart from the codec so that workers, which read only their own process's memory, need not load zod.
import { z } from 'zod';
import { TABLES, type TableName } from './facts.ts';
import { decodeFrame } from './frame.ts';
import { PodShape } from './scheduling.ts';

const strings = z.array(z.string());
const indexes = (column: Int32Array, list: unknown[]) => column.every((index) => index >= 0 && index < list.length);

const Row = z
  .object({ table: z.enum(Object.keys(TABLES) as TableName[]), key: z.string(), fact: z.unknown().optional() })
  .refine(
    ({ table, fact }) => fact === undefined || TABLES[table].safeParse(fact).success,
    'a row does not fit its table',
  );

const WireFrame = z
  .object({
    epoch: z.string(),
    revision: z.int().nonnegative(),
    full: z.boolean(),
    rows: z.array(Row),
    gonePods: strings,
    shapes: z.array(PodShape),
    shapeIds: z.instanceof(Float64Array),
    nodeNames: strings,
    pods: z.object({
      key: strings,
      uid: strings,
      shape: z.instanceof(Int32Array),
      node: z.instanceof(Int32Array),
      flags: z.instanceof(Uint8Array),
      createdAt: z.instanceof(Float64Array),
    }),
    optOuts: z.array(
      z.object({ pod: z.int().nonnegative(), annotation: z.string(), until: z.number().or(z.literal(Infinity)) }),
    ),
  })
  .refine(
    ({ pods, shapes, shapeIds, nodeNames, optOuts }) =>
      Object.values(pods).every((column) => column.length === pods.key.length) &&
      shapeIds.length === shapes.length &&
      indexes(pods.shape, shapes) &&
      indexes(pods.node, nodeNames) &&
      optOuts.every(({ pod }) => pod < pods.key.length),
    'the pod columns do not agree',
  );

/** Decodes a frame that came over the network. Throws if it is malformed. */
export const parseFrame = (bytes: Uint8Array) => decodeFrame(bytes, (value) => WireFrame.parse(value));
