// The cheapest fractional mix of machines that holds a demand, found through the dual: a price for each resource.
import { solve } from 'yalps';
import { dot, type Vector } from './vectors.ts';

/** `count` is `Infinity` for a type that can be bought. */
export type Supply = { room: Vector; price: number; count: number };

export type Bound = { cost: number; unitPrices: number[] };

function merged(supplies: readonly Supply[]): Supply[] {
  const kinds = new Map<string, Supply>();
  for (const { room, price, count } of supplies) {
    const key = `${price} ${room.join()}`;
    kinds.set(key, { room, price, count: count + (kinds.get(key)?.count ?? 0) });
  }
  return [...kinds.values()];
}

/** Past this many kinds the solver is slow, and the rest are still counted in the cost. */
const MOST_LIMITED_KINDS = 300;

export function linearBound(demand: Vector, allSupplies: readonly Supply[]): Bound {
  const supplies = merged(allSupplies);
  const unlimited = supplies.filter(({ count }) => count === Infinity);
  const limited = supplies.filter(({ count }) => count < Infinity).sort((a, b) => b.count - a.count);
  const rows = [...unlimited, ...limited.slice(0, MOST_LIMITED_KINDS)];
  const scale = rows.reduce((most, { price }) => Math.max(most, price), 1);
  // Columns are scaled to the demand and prices to the dearest machine, which keeps the tableau well conditioned.
  const roomiest = demand.map((_, column) => rows.reduce((most, { room }) => Math.max(most, room[column]!), 0));
  const priced = demand.flatMap((amount, column) => (amount > 0 && roomiest[column]! > 0 ? [column] : []));
  const WORTH = -1;
  const { status, variables } = solve<number, number>({
    direction: 'maximize',
    objective: WORTH,
    constraints: rows.map(({ price }, row) => [row, { max: price / scale }] as const),
    variables: [
      ...priced.map(
        (column) =>
          [
            column,
            new Map([
              [WORTH, demand[column]! / roomiest[column]!],
              ...rows.map(({ room }, row) => [row, room[column]! / roomiest[column]!] as const),
            ]),
          ] as const,
      ),
      ...rows.flatMap(({ count }, row) =>
        count < Infinity
          ? [
              [
                demand.length + row,
                new Map([
                  [WORTH, -count],
                  [row, -1],
                ]),
              ] as const,
            ]
          : [],
      ),
    ],
  });
  const found = new Map(status === 'optimal' ? variables : []);
  const rough = demand.map((_, column) => (found.has(column) ? (found.get(column)! * scale) / roomiest[column]! : 0));
  // Any prices at which no type is a bargain give a true bound, so rounding in the solver cannot make it false.
  const excess = unlimited.reduce((most, { room, price }) => Math.max(most, dot(room, rough) / price || 0), 1);
  const unitPrices = rough.map((price) => price / excess);
  const bargains = limited.reduce(
    (sum, { room, price, count }) => sum + count * Math.max(0, dot(room, unitPrices) - price),
    0,
  );
  return { cost: Math.max(0, dot(demand, unitPrices) - bargains), unitPrices };
}
