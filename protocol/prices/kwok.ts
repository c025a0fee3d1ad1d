// The catalog of Karpenter's kwok provider.
import { z } from 'zod';
import type { InstanceType, Offering } from '../cluster/prices.ts';
import { BadInput } from '../errors.ts';
import { ARCH, CAPACITY_TYPE, OS, ZONE } from '../names.ts';
import { parseAmount } from '../quantity.ts';
import { MIB, toMicro } from './units.ts';

const LABEL = 'karpenter.kwok.sh/instance-';

/** Go matches field names whatever their case. */
const anyCase = <Shape extends z.ZodRawShape>(shape: Shape) => {
  const fields = new Map(Object.keys(shape).map((field) => [field.toLowerCase(), field]));
  const respell = (value: unknown) =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).map(([key, field]) => [fields.get(key.toLowerCase()) ?? key, field]))
      : value;
  return z.preprocess(respell, z.object(shape));
};

const KwokOffering = anyCase({
  Price: z.number().nonnegative().nullish(),
  Available: z.boolean().nullish(),
  ReservationCapacity: z.int().nonnegative().nullish(),
  Requirements: z.array(anyCase({ key: z.string(), operator: z.literal('In'), values: z.array(z.string()) })).nullish(),
  // The shape that kwok's own example file still has.
  capacityType: z.string().optional(),
  zone: z.string().optional(),
});

const KwokType = anyCase({
  name: z.string().min(1),
  architecture: z.string().nullish(),
  operatingSystems: z.array(z.string()).nullish(),
  resources: z.record(z.string(), z.union([z.string(), z.number().transform(String)])),
  offerings: z.array(KwokOffering),
});

export function parseKwok(file: string, json: unknown): InstanceType[] {
  if (!Array.isArray(json) || json.length === 0) {
    throw new BadInput(`${file} is not a kwok catalog, which is a JSON array of one or more instance types.`);
  }
  const types = new Map<string, InstanceType>();
  for (const [index, entry] of json.entries()) {
    const bad = (cause: string) => new BadInput(`${file}, instance type ${index + 1}: ${cause}.`);
    const { data, error } = KwokType.safeParse(entry);
    if (error) throw bad(`${z.core.toDotPath(error.issues[0]!.path)}: ${error.issues[0]!.message}`);
    if (types.has(data.name)) throw bad(`${data.name} is listed twice. Keep one`);
    types.set(data.name, instanceType(data, bad));
  }
  return [...types.values()];
}

function instanceType(type: z.infer<typeof KwokType>, bad: (cause: string) => Error): InstanceType {
  const capacity: InstanceType['capacity'] = { pods: 110 };
  for (const [resource, quantity] of Object.entries(type.resources)) {
    const amount = parseAmount(resource, quantity);
    if (amount === undefined) throw bad(`resources.${resource}: "${quantity}" is not a quantity such as 4 or 16Gi`);
    capacity[resource] = amount;
  }
  const { cpu, memory } = capacity;
  if (cpu === undefined || memory === undefined) throw bad('resources must give both cpu and memory');

  const cpuLabel = cpu % 1000 === 0 ? String(cpu / 1000) : `${cpu}m`;
  const systems = type.operatingSystems ?? [];
  const os = systems.includes('linux') ? 'linux' : systems[0];
  return {
    name: type.name,
    labels: {
      ...(type.architecture && { [ARCH]: type.architecture }),
      ...(os && { [OS]: os }),
      [`${LABEL}family`]: /^(.*?)[.-]/.exec(type.name)?.[1] ?? type.name.charAt(0),
      [`${LABEL}size`]: /^\w+\.(nano|micro|small|medium|large|\d*xlarge|metal)$/.exec(type.name)?.[1] ?? cpuLabel,
      [`${LABEL}cpu`]: cpuLabel,
      [`${LABEL}memory`]: canonicalBytes(memory, type.resources.memory!.endsWith('i')),
      'kwok.x-k8s.io/node': 'fake',
    },
    capacity,
    allocatable: { ...capacity, cpu: Math.max(0, cpu - 100), memory: Math.max(0, memory - 10 * MIB) },
    offerings: type.offerings.flatMap(offerings),
  };
}

/** As Kubernetes prints a quantity: with the largest suffix that leaves a whole number. */
function canonicalBytes(bytes: number, binary: boolean): string {
  const [base, suffixes] = binary ? [1024, ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi']] : [1000, ['', 'k', 'M', 'G', 'T', 'P']];
  const power = suffixes.findLastIndex((_, exponent) => bytes % base ** exponent === 0);
  return `${bytes / base ** power}${suffixes[power]}`;
}

function offerings(offering: z.infer<typeof KwokOffering>): Offering[] {
  const valuesOf = (key: string) => offering.Requirements?.find((requirement) => requirement.key === key)?.values;
  return (valuesOf(ZONE) ?? [offering.zone ?? null]).flatMap((zone) =>
    (valuesOf(CAPACITY_TYPE) ?? [offering.capacityType ?? 'on-demand']).map((capacityType) => ({
      zone,
      capacityType,
      price: typeof offering.Price === 'number' ? toMicro(offering.Price) : null,
      available: offering.Available ?? true,
      ...(capacityType === 'reserved' && { remaining: offering.ReservationCapacity ?? 0 }),
    })),
  );
}
