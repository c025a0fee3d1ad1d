// Invented machines, priced about as the large clouds price theirs.
import type { Machine } from '../../../deploy/lab/catalog.ts';
import type { Random } from './random.ts';

const HOURLY = { core: 0.032, gib: 0.004, gpu: 0.45 };
const GIB_PER_CORE = { compute: 2, general: 4, memory: 8 };
const GENERATIONS = { old: 1.12, new: 1 };
const CORES = [2, 4, 8, 16, 32, 48, 64];

const rounded = (dollars: number) => Number(dollars.toFixed(4));

export function machine(name: string, cores: number, gib: number, gpus = 0, markup = 1): Machine {
  const price = rounded((cores * HOURLY.core + gib * HOURLY.gib + gpus * HOURLY.gpu) * markup);
  // The system's share weighs more on a small machine.
  return { name, cpu: cores - 0.125, memory: gib - 0.5 - Math.floor(gib / 16), gpus, price };
}

export const CPU_MACHINES = Object.entries(GIB_PER_CORE).flatMap(([family, ratio]) =>
  Object.entries(GENERATIONS).flatMap(([generation, markup]) =>
    CORES.map((cores) => machine(`${family}-${generation}-${cores}`, cores, cores * ratio, 0, markup)),
  ),
);

export const GPU_MACHINES = [1, 2, 4, 8].map((gpus) => machine(`gpu-${gpus}`, gpus * 8, gpus * 32, gpus));

export const withSpotPrices = (machines: Machine[], random: Random) =>
  machines.map((type) => ({ ...type, spotPrice: rounded(type.price * random.between(0.3, 0.5)) }));

/** The sizes that a cluster starts with. */
export const midSized = (machines: Machine[]) => machines.filter(({ cpu }) => cpu > 4 && cpu < 32);
