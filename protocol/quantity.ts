// Kubernetes quantities, such as `100m`, `1.5Gi` and `129e6`, in exact arithmetic.
import { Memo } from './memo.ts';

/** YAML turns an unquoted quantity into a number. */
export type Quantity = string | number;

const SYNTAX = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,3}))?$/;
const BINARY_PREFIXES = 'KMGTPE';
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const MAX_LENGTH = 100;
const MAX_MILLIS = (2n ** 63n - 1n) * 1000n;

const divideUp = (amount: bigint, by: bigint) => (amount + by - 1n) / by;

function parse(quantity: Quantity): bigint | undefined {
  const text = String(quantity).trim();
  const match = text.length <= MAX_LENGTH && SYNTAX.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal, exponent = '0'] = match;
  const digits = BigInt(whole + fraction) << BigInt(binary ? 10 * (BINARY_PREFIXES.indexOf(binary) + 1) : 0);
  const power = (decimal ? POWERS_OF_TEN[decimal]! : Number(exponent)) - fraction.length + 3;
  const millis = power >= 0 ? digits * 10n ** BigInt(power) : divideUp(digits, 10n ** BigInt(-power));
  const capped = millis < MAX_MILLIS ? millis : MAX_MILLIS;
  return sign === '-' ? -capped : capped;
}

const parsed = new Memo<Quantity, bigint | undefined>(10_000);

/** In thousandths, rounded away from zero as the API server stores it. `undefined` if it is not a quantity. */
export const parseMillis = (quantity: Quantity): bigint | undefined => parsed.get(quantity, parse);

/** In ebb's units: millicores for CPU, else whole units, rounded up as the scheduler does. */
export const amountOfMillis = (resource: string, millis: bigint): number =>
  Number(resource === 'cpu' ? millis : divideUp(millis, 1000n));

/** In ebb's units. `undefined` if it is negative or not a quantity. */
export function parseAmount(resource: string, quantity: Quantity): number | undefined {
  const millis = parseMillis(quantity);
  return millis === undefined || millis < 0n ? undefined : amountOfMillis(resource, millis);
}

/** The quantity that `parseAmount` reads back as `amount`. */
export const formatAmount = (resource: string, amount: number): string =>
  `${BigInt(amount)}${resource === 'cpu' ? 'm' : ''}`;
