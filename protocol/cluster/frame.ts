// The msgpack form of a snapshot, and of the changes that follow it. Both are frames; pods travel as columns.
// This entry has no native string reader, whose slices would each keep the text of a whole message alive.
import { Packr } from 'msgpackr/pack';
import type { PodFact, TableName } from './facts.ts';
import type { PodShape } from './scheduling.ts';
import type { Change } from './state.ts';

export type Frame = {
  /** Names one run of one ingest. Revisions count up within it. */
  epoch: string;
  revision: number;
  /** The changes build the whole state, and replace whatever was known. */
  full: boolean;
  changes: Iterable<Change>;
};

export type WireFrame = Omit<Frame, 'changes'> & {
  rows: { table: TableName; key: string; fact?: unknown }[];
  gonePods: string[];
  shapes: PodShape[];
  shapeIds: Float64Array;
  nodeNames: string[];
  pods: {
    key: string[];
    uid: string[];
    shape: Int32Array;
    node: Int32Array;
    flags: Uint8Array;
    createdAt: Float64Array;
  };
  optOuts: { pod: number; annotation: string; until: number }[];
};

const [BOUND, READY, TERMINATING, SURGING] = [1, 2, 4, 8];
const packr = new Packr({ moreTypes: true });

// A shape keeps its id from frame to frame, so that pods which arrive apart still share one class.
const shapeIds = new WeakMap<PodShape, number>();
let lastShapeId = 0;
const decodedShapes = new Map<string, WeakRef<PodShape>>();
const unusedShapes = new FinalizationRegistry<string>((key) => {
  if (!decodedShapes.get(key)?.deref()) decodedShapes.delete(key);
});

function idOf(shape: PodShape): number {
  if (!shapeIds.has(shape)) shapeIds.set(shape, ++lastShapeId);
  return shapeIds.get(shape)!;
}

function intern(epoch: string, id: number, shape: PodShape): PodShape {
  const key = `${epoch}/${id}`;
  const known = decodedShapes.get(key)?.deref();
  if (known) return known;
  shapeIds.set(shape, id);
  decodedShapes.set(key, new WeakRef(shape));
  unusedShapes.register(shape, key);
  return shape;
}

function indexIn<Item>(indexes: Map<Item, number>, item: Item): number {
  let index = indexes.get(item);
  if (index === undefined) indexes.set(item, (index = indexes.size));
  return index;
}

/** A frame holds at most one change for each row. The result shares msgpackr's arena: copy it, never transfer it. */
export function encodeFrame({ changes, ...header }: Frame): Uint8Array {
  const [rows, gonePods, facts]: [WireFrame['rows'], string[], PodFact[]] = [[], [], []];
  for (const change of changes) {
    if (change.table !== 'pods') rows.push(change);
    else if (change.fact) facts.push(change.fact);
    else gonePods.push(change.key);
  }
  const [shapes, nodeNames] = [new Map<PodShape, number>(), new Map<string, number>()];
  const optOuts: WireFrame['optOuts'] = [];
  const pods = {
    key: facts.map((pod) => pod.key),
    uid: facts.map((pod) => pod.uid),
    shape: new Int32Array(facts.length),
    node: new Int32Array(facts.length),
    flags: new Uint8Array(facts.length),
    createdAt: new Float64Array(facts.length),
  };
  facts.forEach((pod, row) => {
    pods.shape[row] = indexIn(shapes, pod.shape);
    pods.node[row] = indexIn(nodeNames, pod.node);
    pods.flags[row] = (pod.bound ? BOUND : 0) | (pod.ready ? READY : 0) | (pod.terminating ? TERMINATING : 0);
    if (pod.surging) pods.flags[row]! |= SURGING;
    pods.createdAt[row] = pod.createdAt;
    if (pod.optOut) optOuts.push({ pod: row, ...pod.optOut });
  });
  const wire: WireFrame = {
    rows,
    ...header,
    gonePods,
    pods,
    optOuts,
    shapes: [...shapes.keys()],
    shapeIds: Float64Array.from(shapes.keys(), idOf),
    nodeNames: [...nodeNames.keys()],
  };
  return packr.pack(wire);
}

/** `check` is for bytes from outside the process; see `parseFrame`. */
export function decodeFrame(
  bytes: Uint8Array,
  check = (value: unknown) => value as WireFrame,
): Frame & { changes: Change[] } {
  const wire = check(packr.unpack(bytes));
  const { epoch, revision, full, pods } = wire;
  const shapes = wire.shapes.map((shape, index) => intern(epoch, wire.shapeIds[index]!, shape));
  const facts = pods.key.map((key, row): PodFact => {
    const flags = pods.flags[row]!;
    return {
      key,
      uid: pods.uid[row]!,
      shape: shapes[pods.shape[row]!]!,
      node: wire.nodeNames[pods.node[row]!]!,
      bound: (flags & BOUND) !== 0,
      ready: (flags & READY) !== 0,
      terminating: (flags & TERMINATING) !== 0,
      createdAt: pods.createdAt[row]!,
    };
  });
  pods.flags.forEach((flags, row) => flags & SURGING && (facts[row]!.surging = true));
  for (const { pod, annotation, until } of wire.optOuts) facts[pod]!.optOut = { annotation, until };
  const changes = wire.rows as Change[];
  for (const key of wire.gonePods) changes.push({ table: 'pods', key });
  for (const fact of facts) changes.push({ table: 'pods', key: fact.key, fact });
  return { epoch, revision, full, changes };
}
