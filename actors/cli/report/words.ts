// Figures as people read them.
import { HOURS_A_MONTH, withCurrency } from '../../../protocol/prices/units.ts';
import { grouped } from '../../files/words.ts';
import { toCents } from './prices.ts';

/** Whatever says which currency its amounts are in: a report's prices, an inventory or a decision. */
export type Currency = { currency?: string | undefined } | null | undefined;

export const currencyOf = (prices: Currency) => prices?.currency ?? '$';

export const sum = (amounts: number[]) => amounts.reduce((total, amount) => total + amount, 0);
export const perMonth = (hourly: number | null) => (hourly === null ? null : hourly * HOURS_A_MONTH);

/** As it is shown: cents matter only in small amounts. */
export const rounded = (amount: number) => (Math.abs(amount) < 10 ? toCents(amount) : Math.round(amount));

/** With no sign. */
export function money(amount: number | null, prices: Currency): string {
  if (amount === null) return 'unknown';
  const size = Math.abs(rounded(amount));
  return withCurrency(size < 10 ? size.toFixed(2) : grouped(size), currencyOf(prices));
}

export const aMonth = (amount: number | null, prices: Currency) =>
  amount === null ? 'price unknown' : `${money(amount, prices)} a month`;

export const percent = (share: number | null) => (share === null ? '?' : `${Math.round(100 * share)}%`);

/** In the one unit that suits it. */
export function lapse(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}
