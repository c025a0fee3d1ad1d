// The structural hash that Karpenter takes of Go values: hashstructure's FormatV2, lists as sets, zero values ignored.

/** `undefined` stands for Go's zero value, which a record leaves out. */
export type Hash = bigint | undefined;

const FNV_OFFSET = 14695981039346656037n;
const FNV_PRIME = 1099511628211n;

// FNV-1, not the more common FNV-1a: it multiplies first.
const fnv = (bytes: Uint8Array) =>
  bytes.reduce((hash, byte) => BigInt.asUintN(64, hash * FNV_PRIME) ^ BigInt(byte), FNV_OFFSET);

const utf8 = (value: string) => fnv(Buffer.from(value));
const xor = (hashes: bigint[]) => hashes.reduce((all, hash) => all ^ hash, 0n);

export function int64(...values: bigint[]): bigint {
  const bytes = Buffer.alloc(8 * values.length);
  values.forEach((value, index) => bytes.writeBigUInt64LE(BigInt.asUintN(64, value), 8 * index));
  return fnv(bytes);
}

export const text = (value: string | undefined): Hash => (value ? utf8(value) : undefined);

export const list = <Item>(items: Item[] | undefined, hash: (item: Item) => bigint): Hash =>
  items && xor(items.map(hash));

export const textMap = (map: Record<string, string> | undefined): Hash =>
  map && int64(xor(Object.entries(map).map(([key, value]) => int64(utf8(key), utf8(value)))));

/** `fields` go by their Go names, in the order that Go declares them. */
export function record(goType: string, fields: Record<string, Hash>): bigint {
  let hash = utf8(goType);
  for (const [name, value] of Object.entries(fields)) {
    if (value !== undefined) hash = int64(hash ^ int64(utf8(name), value));
  }
  return hash;
}
