// Amounts by resource column.
import type { SimPod } from '../simulator/model.ts';

export type Vector = readonly number[];

export function dot(a: Vector, b: Vector): number {
  let sum = 0;
  for (let column = 0; column < a.length; column++) sum += a[column]! * b[column]!;
  return sum;
}

export function addTo(total: number[], amounts: Vector, times = 1): number[] {
  for (let column = 0; column < amounts.length; column++)
    total[column] = (total[column] ?? 0) + times * amounts[column]!;
  return total;
}

export const demandOf = (pods: readonly SimPod[], width: number) =>
  pods.reduce((total, { cls }) => addTo(total, cls.successor.amounts), Array<number>(width).fill(0));

/** How many times `mix` fits in `room`. */
export function timesIn(room: Vector, mix: Vector): number {
  let times = Infinity;
  for (let column = 0; column < mix.length; column++)
    if (mix[column]! > 0) times = Math.min(times, room[column]! / mix[column]!);
  return times === Infinity ? 0 : Math.max(0, times);
}
