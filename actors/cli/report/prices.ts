import type { Catalog } from '../../../protocol/cluster/prices.ts';
import { HOURS_A_MONTH } from '../../../protocol/prices/units.ts';

/** Which prices a report is in. `unpriced` nodes are left out of every cost. */
export type PricesUsed = Pick<Catalog, 'source' | 'region' | 'date'> & {
  currency: string;
  estimated: boolean;
  unpriced: number;
};

export function pricesUsed(
  catalog: Catalog,
  { estimated, unpriced }: Pick<PricesUsed, 'estimated' | 'unpriced'>,
): PricesUsed {
  const { source, region, date, currency = '$' } = catalog;
  return { source, region, date, currency, estimated, unpriced };
}

export const toCents = (amount: number) => Math.round(amount * 100) / 100;

/** From micro-dollars an hour. */
export const monthly = (price: number | null) => (price === null ? null : toCents((price * HOURS_A_MONTH) / 1e6));
