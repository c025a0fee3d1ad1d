// Catalogs in the format of Karpenter's kwok provider, which the lab, ebb and Karpenter all read.
import { CAPACITY_TYPE, ZONE } from '../../protocol/names.ts';

export const ZONES = ['zone-a', 'zone-b', 'zone-c'];

export type Machine = {
  name: string;
  /** Allocatable cores. */
  cpu: number;
  /** Allocatable GiB. */
  memory: number;
  /** Dollars an hour, on demand. */
  price: number;
  spotPrice?: number;
  gpus?: number;
  arch?: string;
  zones?: string[];
};

export const GPU = 'nvidia.com/gpu';

export function kwokType({ name, cpu, memory, price, spotPrice, gpus, arch = 'amd64', zones = ZONES }: Machine) {
  const offerings = (capacityType: string, Price: number) =>
    zones.map((zone) => ({
      Price,
      Available: true,
      Requirements: [
        { key: CAPACITY_TYPE, operator: 'In', values: [capacityType] },
        { key: ZONE, operator: 'In', values: [zone] },
      ],
    }));
  return {
    name,
    architecture: arch,
    operatingSystems: ['linux'],
    // kwok keeps 100m and 10Mi of every machine for the system.
    resources: {
      cpu: `${cpu * 1000 + 100}m`,
      memory: `${memory * 1024 + 10}Mi`,
      pods: '110',
      'ephemeral-storage': '100Gi',
      ...(gpus && { [GPU]: `${gpus}` }),
    },
    offerings: [...offerings('on-demand', price), ...(spotPrice ? offerings('spot', spotPrice) : [])],
  };
}

export const MACHINES = {
  small: { name: 'small', cpu: 2, memory: 8, price: 0.1 },
  medium: { name: 'medium', cpu: 4, memory: 16, price: 0.2 },
  large: { name: 'large', cpu: 8, memory: 32, price: 0.4 },
  xlarge: { name: 'xlarge', cpu: 16, memory: 64, price: 0.8 },
} satisfies Record<string, Machine>;

export const DEFAULT_CATALOG = Object.values(MACHINES).map(kwokType);
