// The built-in catalog.
import type { Catalog, InstanceType } from '../cluster/prices.ts';
import { ARCH, OS } from '../names.ts';
import { AWS_DATE, AWS_FAMILIES, AWS_REGION } from './aws-table.ts';
import { GIB, MIB } from './units.ts';

const LABEL = 'karpenter.k8s.aws/instance-';
/** Every later family runs on Nitro. */
const XEN_FAMILIES = new Set('c1 c3 c4 d2 h1 i2 i3 m1 m2 m3 m4 r3 r4 t1 t2 x1 x1e'.split(' '));

/** EKS reserves 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest. */
const reservedMillicores = (cores: number) =>
  Math.floor(60 + (cores > 1 ? 10 : 0) + 5 * Math.max(0, Math.min(cores, 4) - 2) + 2.5 * Math.max(0, cores - 4));

function instanceType(heading: string, row: string): InstanceType {
  const [family = '', arch = '', gpuMaker = ''] = heading.split(' ');
  const [size = '', ...figures] = row.split(' ');
  const [cores = 0, memoryMib = 0, allocatableMib = 0, pods = 0, price = null, gpus = 0] = figures.map(Number);
  const [, category = '', generation = ''] = /^([a-z]+)(?:-\d+tb)?(\d)/.exec(family) ?? [];
  const counted = { pods, ...(gpus > 0 && { [`${gpuMaker}.com/gpu`]: gpus }) };
  return {
    name: `${family}.${size}`,
    labels: {
      [ARCH]: arch,
      [OS]: 'linux',
      [`${LABEL}category`]: category,
      [`${LABEL}family`]: family,
      [`${LABEL}generation`]: generation,
      [`${LABEL}size`]: size,
      [`${LABEL}cpu`]: String(cores),
      [`${LABEL}memory`]: String(memoryMib),
      ...(!size.startsWith('metal') && { [`${LABEL}hypervisor`]: XEN_FAMILIES.has(family) ? 'xen' : 'nitro' }),
      ...(gpus > 0 && { [`${LABEL}gpu-count`]: String(gpus), [`${LABEL}gpu-manufacturer`]: gpuMaker }),
    },
    capacity: { cpu: cores * 1000, memory: memoryMib * MIB, 'ephemeral-storage': 20 * GIB, ...counted },
    allocatable: {
      cpu: cores * 1000 - reservedMillicores(cores),
      memory: allocatableMib * MIB,
      'ephemeral-storage': 17 * GIB,
      ...counted,
    },
    offerings: [{ zone: null, capacityType: 'on-demand', price, available: true }],
  };
}

export function awsCatalog(): Catalog {
  const types = AWS_FAMILIES.trim()
    .split('\n')
    .flatMap((line) => {
      const [heading = '', rows = ''] = line.split(': ');
      return rows.split(', ').map((row) => instanceType(heading, row));
    });
  return { source: 'built-in AWS on-demand prices', region: AWS_REGION, date: AWS_DATE, builtIn: true, types };
}

/** For sources that give prices but no exact sizes. */
export const awsTypesByName = () => new Map(awsCatalog().types.map((type) => [type.name, type]));
