// Durations as Go's `time.ParseDuration` reads them, such as `720h` and `1h30m`. There is no unit for days.

const NANOSECONDS: Record<string, bigint> = {
  ns: 1n,
  us: 1_000n,
  µs: 1_000n, // The micro sign.
  μs: 1_000n, // The Greek letter.
  ms: 1_000_000n,
  s: 1_000_000_000n,
  m: 60_000_000_000n,
  h: 3_600_000_000_000n,
};
const PART = /(?=\.?\d)(\d*)(?:\.(\d*))?(ns|[uµμ]s|ms|s|m|h)/gy;
const MAX_LENGTH = 100;

/** In milliseconds. `undefined` if Go would refuse it. */
export function parseDuration(text: string): number | undefined {
  const negative = text.startsWith('-');
  const parts = text.replace(/^[+-]/, '');
  if (parts === '0') return 0;
  if (parts === '' || parts.length > MAX_LENGTH) return undefined;

  let read = 0;
  let total = 0n;
  for (const [part, whole = '', fraction = '', unit] of parts.matchAll(PART)) {
    total += (BigInt(whole + fraction) * NANOSECONDS[unit!]!) / 10n ** BigInt(fraction.length);
    read += part.length;
  }
  if (negative) total = -total;
  const fitsInt64 = BigInt.asIntN(64, total) === total;
  return read === parts.length && fitsInt64 ? Number(total / 1_000_000n) + Number(total % 1_000_000n) / 1e6 : undefined;
}
