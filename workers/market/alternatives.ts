// The other types that a claim allows, so that it can be launched when its first choice is sold out.
import { CAPACITY_TYPE, ZONE } from '../../protocol/names.ts';
import { holdsAllOf, type Offer } from './market.ts';

/** Karpenter asks for as many before it trusts a spot claim. */
const SPOT_TYPES = 15;
/** A claim takes dearer types only while it has few. */
const mostMarkup = (types: number) => (types < 5 ? 2 : 1.25);

/** The forecast holds on each of them: it looks the same to every pod and is at least as large. */
export const standsIn = (other: Offer, offer: Offer) =>
  other !== offer && other.kind === offer.kind && holdsAllOf(other, offer);

/** The forecast needs one zone and the price one capacity type, so a claim pins both. */
const varietyOf = ({ pool, instanceType }: Offer) =>
  pool.requirements.filter(
    ({ key, minValues = 1 }) => minValues > 1 && instanceType !== null && key !== ZONE && key !== CAPACITY_TYPE,
  );

export const meetMinValues = (offers: readonly Offer[]) =>
  varietyOf(offers[0]!).every(
    ({ key, minValues }) => new Set(offers.map(({ labels }) => labels[key])).size >= minValues!,
  );

/** The cheapest that meet the pool's `minValues`, or `undefined` if none do. */
export function requiredAlternatives(offer: Offer): Offer[] | undefined {
  const chosen: Offer[] = [];
  for (const { key, minValues = 1 } of varietyOf(offer)) {
    const values = new Set([offer, ...chosen].map(({ labels }) => labels[key]));
    for (const other of offer.peers) {
      if (values.size >= minValues) break;
      if (values.has(other.labels[key]) || !standsIn(other, offer)) continue;
      values.add(other.labels[key]);
      chosen.push(other);
    }
    if (values.size < minValues) return undefined;
  }
  return chosen;
}

/** The most that a claim for these types could cost. */
export const worstPrice = (offers: readonly Offer[]) => Math.max(...offers.map(({ price }) => price ?? Infinity));

/** None beyond the required ones costs more than `ceiling`. */
export function alternativesOf(offer: Offer, ceiling: number): Offer[] {
  const chosen = new Set(requiredAlternatives(offer));
  if (offer.capacityType !== 'spot') return [...chosen];
  for (const other of offer.peers) {
    const limit = offer.price === null ? Infinity : Math.min(ceiling, offer.price * mostMarkup(chosen.size + 1));
    if (chosen.size + 1 < SPOT_TYPES && (other.price ?? Infinity) <= limit && standsIn(other, offer)) chosen.add(other);
  }
  return [...chosen];
}
