import { CPU, PODS, type Refusal } from '../model.ts';

export const FITS = -1;

/** The first column that is short. Runs for every pod and node pair, so it allocates nothing. */
export function shortColumn(wanted: readonly number[], free: readonly number[]): number {
  for (let column = 0; column < wanted.length; column++) {
    // An overcommitted column is negative, yet a pod that asks for none of it still fits.
    if (wanted[column]! > free[column]! && wanted[column]! > 0) return column;
  }
  return FITS;
}

export function resourceRefusal(columns: readonly string[], wanted: readonly number[], column: number): Refusal {
  const [name, amount] = [columns[column]!, wanted[column]!];
  if (column === PODS) return { code: 'resources', rule: 'the node is at its limit of pods', object: name };
  const inBytes = /^(memory|ephemeral-storage|hugepages-)/.test(name);
  const text = column === CPU ? `${amount}m` : inBytes ? `${Math.ceil(amount / 2 ** 20)}Mi` : `${amount}`;
  return { code: 'resources', rule: `it needs ${text} of ${name}`, object: name };
}
