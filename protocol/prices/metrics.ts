// The prices that Karpenter's AWS provider publishes as Prometheus metrics.
import type { Catalog, InstanceType } from '../cluster/prices.ts';
import { offeringKey } from '../cluster/state.ts';
import { BadInput } from '../errors.ts';
import { awsTypesByName } from './aws.ts';
import { toMicro } from './units.ts';

const PREFIX = 'karpenter_cloudprovider_instance_type_';
const [PRICE, AVAILABLE, CORES, MEMORY] = [
  'offering_price_estimate',
  'offering_available',
  'cpu_cores',
  'memory_bytes',
];

type Sample = { instanceType: string; zone: string | null; capacityType: string; value: number };

export function parseMetrics(file: string, text: string): Pick<Catalog, 'region' | 'date' | 'types'> {
  const series = readSeries(file, text);
  for (const name of [PRICE, AVAILABLE]) {
    if (series.get(name)!.size > 0) continue;
    throw new BadInput(
      `${file} has no ${PREFIX}${name}. Take all of /metrics from the Karpenter pod that is the leader.`,
    );
  }
  const known = awsTypesByName();
  const types = new Map<string, InstanceType>();
  const regions = new Set<string | undefined>();
  for (const [key, { instanceType: name, zone, capacityType, value }] of series.get(PRICE)!) {
    const available = series.get(AVAILABLE)!.get(key)?.value === 1;
    // The provider fills in a row of zeros for every offering that does not exist.
    const price = value > 0 ? toMicro(value) : null;
    if (price === null && !available) continue;
    if (!types.has(name)) types.set(name, { ...(known.get(name) ?? unknownType(name, series)), offerings: [] });
    types.get(name)!.offerings.push({ zone, capacityType, price, available });
    regions.add(/^[a-z]+(-[a-z]+)+-\d+/.exec(zone ?? '')?.[0]);
  }
  return { region: regions.size === 1 ? ([...regions][0] ?? null) : null, date: null, types: [...types.values()] };
}

/** The metrics give only a nominal size, which is good for a pool's limits but not for fitting pods. */
function unknownType(name: string, series: Map<string, Map<string, Sample>>) {
  const key = offeringKey({ instanceType: name, zone: null, capacityType: '' });
  const [cores, memory] = [CORES, MEMORY].map((metric) => series.get(metric)!.get(key)?.value);
  const capacity = { ...(cores && { cpu: cores * 1000 }), ...(memory && { memory }) };
  return { name, labels: {}, capacity, allocatable: {} };
}

/** By metric, then by offering. */
function readSeries(file: string, text: string): Map<string, Map<string, Sample>> {
  const series = new Map([PRICE, AVAILABLE, CORES, MEMORY].map((name) => [name, new Map<string, Sample>()]));
  for (const [index, untrimmed] of text.split(/\r\n?|\n/).entries()) {
    const line = untrimmed.trim();
    const samples = line.startsWith(PREFIX) && series.get(/^\w*/.exec(line.slice(PREFIX.length))![0]);
    if (!samples) continue;
    const [, labels = '', number] = /^\w+\s*\{(.*)\}\s*([\d.e+-]+|NaN)(?:\s+\d+)?$/i.exec(line) ?? [];
    const label = (name: string) => labels.split(`${name}="`)[1]?.split('"')[0];
    const instanceType = label('instance_type');
    if (!instanceType) {
      throw new BadInput(`${file}, line ${index + 1}: this sample is cut short or malformed. Fetch the metrics again.`);
    }
    const sample = { instanceType, zone: label('zone') ?? null, capacityType: label('capacity_type') ?? '' };
    samples.set(offeringKey(sample), { ...sample, value: Number(number) });
  }
  return series;
}
