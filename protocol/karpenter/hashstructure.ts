// The structural hash that Karpenter takes of Go values: hashstructure's FormatV2, lists as sets, zero values ignored.

/** `undefined` stands for Go's zero value, which a record leaves out. */
export type Hash = bigint | undefined;

type Maybe<Value> = Value | null | undefined;

const FNV_OFFSET = 14695981039346656037n;
const FNV_PRIME = 1099511628211n;

// FNV-1, not the more common FNV-1a: it multiplies first.
const fnv = (bytes: Uint8Array) =>
  bytes.reduce((hash, byte) => BigInt.asUintN(64, hash * FNV_PRIME) ^ BigInt(byte), FNV_OFFSET);

export const utf8 = (value: string) => fnv(Buffer.from(value));
const xor = (hashes: bigint[]) => hashes.reduce((all, hash) => all ^ hash, 0n);

export function int64(...values: bigint[]): bigint {
  const bytes = Buffer.alloc(8 * values.length);
  values.forEach((value, index) => bytes.writeBigUInt64LE(BigInt.asUintN(64, value), 8 * index));
  return fnv(bytes);
}

export const int32 = (value: number) => fnv(Uint8Array.of(value, value >> 8, value >> 16, value >> 24));
export const boolean = (value: boolean) => fnv(Uint8Array.of(Number(value)));

export const text = (value: string | undefined): Hash => (value ? utf8(value) : undefined);

export const list = <Item>(items: Maybe<Item[]>, hash: (item: Item) => bigint): Hash =>
  items ? xor(items.map(hash)) : undefined;

export const map = <Value>(entries: Maybe<Record<string, Value>>, hash: (value: Value) => bigint): Hash =>
  entries ? int64(xor(Object.entries(entries).map(([key, value]) => int64(utf8(key), hash(value))))) : undefined;

export const textMap = (entries: Maybe<Record<string, string>>): Hash => map(entries, utf8);

/** A pointer that is set counts, even if to a zero value. */
export const pointer = <Value>(value: Maybe<Value>, hash: (value: Value) => bigint): Hash =>
  value === undefined || value === null ? undefined : hash(value);

/** `fields` go by their Go names, in the order that Go declares them. */
export function record(goType: string, fields: Record<string, Hash>): bigint {
  let hash = utf8(goType);
  for (const [name, value] of Object.entries(fields)) {
    if (value !== undefined) hash = int64(hash ^ int64(utf8(name), value));
  }
  return hash;
}
