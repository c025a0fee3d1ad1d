// The usual apps: small replicas of many sizes, half of them with a placement rule.
import type { PoolSpec } from '../../../deploy/lab/scenario/spec.ts';
import type { Group, Wish } from './fill.ts';
import { CPU_MACHINES, midSized } from './machines.ts';
import type { Random } from './random.ts';

function service(nodes: number, random: Random): Wish {
  const milliCpu = random.pick([100, 200, 250, 500, 500, 750, 1000, 1500, 2000, 3000]);
  const rule = random.pick([undefined, undefined, undefined, 'zone-spread', 'soft-spread', 'one-per-node'] as const);
  const count = Math.ceil(60 ** random.between(0, 1));
  return {
    milliCpu,
    memoryMib: milliCpu * random.pick([1, 2, 3, 4, 4, 8]),
    rule,
    count: rule === 'one-per-node' ? Math.min(count, Math.ceil(nodes / 8)) : count,
    maxUnavailable: random.chance(0.4) ? random.pick([1, 2, '20%']) : undefined,
  };
}

export function services(
  count: number,
  random: Random,
  pool: PoolSpec = { name: 'default' },
  wish: () => Partial<Wish> = () => ({}),
): Group {
  return { pool, count, machines: midSized(CPU_MACHINES), wish: () => ({ ...service(count, random), ...wish() }) };
}
