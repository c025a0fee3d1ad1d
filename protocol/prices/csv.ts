// One's own prices, as a spreadsheet saves them.
import type { Catalog, InstanceType, Offering } from '../cluster/prices.ts';
import { offeringKey } from '../cluster/state.ts';
import { BadInput } from '../errors.ts';
import { ARCH, OS } from '../names.ts';
import { awsTypesByName } from './aws.ts';
import { rowsOf, type Row } from './cells.ts';
import { readSheet } from './sheet.ts';
import { GIB } from './units.ts';

const TYPE_NAME = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;
const SUMMARY = /^(grand |sub ?)?(total|sum|average)s?\b/i;
const CAPACITY_TYPES = { ondemand: 'on-demand', spot: 'spot', preemptible: 'spot', reserved: 'reserved' };
const ARCHITECTURES = { amd64: 'amd64', x8664: 'amd64', arm64: 'arm64', aarch64: 'arm64' };
const YES_OR_NO = { true: true, yes: true, y: true, 1: true, false: false, no: false, n: false, 0: false };

export function parsePriceList(file: string, text: string): Omit<Catalog, 'source' | 'builtIn'> {
  const rows = rowsOf(file, readSheet(file, text)).filter(isPriceRow);
  const known = awsTypesByName();
  const types = new Map<string, InstanceType>();
  const listed = new Map<string, { offering: Offering; line: number }>();
  for (const row of rows) {
    const written = row.text('name') ?? '';
    if (!TYPE_NAME.test(written)) throw row.bad('name', 'is not the name of an instance type, such as m5.large');
    const name = known.has(written.toLowerCase()) ? written.toLowerCase() : written;
    if (!types.has(name)) types.set(name, { ...(known.get(name) ?? ownType(name, row)), offerings: [] });

    for (const offering of offeringsOf(row)) {
      const key = offeringKey({ instanceType: name, ...offering });
      const earlier = listed.get(key);
      if (earlier && (earlier.offering.price !== offering.price || earlier.offering.available !== offering.available)) {
        throw row.bad(
          'name',
          `is also on line ${earlier.line}, with other values. Keep one, or add a zone or capacity type`,
        );
      }
      // The first that matches is used, so a zone's own price goes before the one for every zone.
      if (!earlier) types.get(name)!.offerings[offering.zone === null ? 'push' : 'unshift'](offering);
      listed.set(key, { offering, line: row.line });
    }
  }
  if (![...listed.values()].some(({ offering }) => offering.price !== null)) {
    throw new BadInput(`${file} has a header but no prices. Add a row for each instance type.`);
  }
  const currency = onlyOne(
    file,
    'currencies',
    rows.flatMap((row) => row.currencies()),
  );
  const region = onlyOne(
    file,
    'regions',
    rows.flatMap((row) => row.text('region') ?? []),
  );
  const date = rows.find((row) => row.text('date'))?.text('date') ?? null;
  return { region, date, types: [...types.values()], ...(currency && currency !== '$' && { currency }) };
}

/** Not a blank row, a note or a total. */
function isPriceRow(row: Row): boolean {
  if (row.texts().some((text) => SUMMARY.test(text))) return false;
  return (
    row.text('price') !== undefined || row.text('spotPrice') !== undefined || TYPE_NAME.test(row.text('name') ?? '')
  );
}

function onlyOne(file: string, what: string, values: string[]): string | null {
  const [first = null, second] = new Set(values);
  if (second !== undefined)
    throw new BadInput(`${file} mixes the ${what} ${first} and ${second}. Keep the rows of one.`);
  return first;
}

function offeringsOf(row: Row): Offering[] {
  const shared = { zone: row.text('zone') ?? null, available: row.choice('available', YES_OR_NO) ?? true };
  const capacityType = row.choice('capacityType', CAPACITY_TYPES) ?? 'on-demand';
  const spotPrice = row.hourlyPrice('spotPrice');
  return [
    { ...shared, capacityType, price: row.hourlyPrice('price') },
    ...(spotPrice === null ? [] : [{ ...shared, capacityType: 'spot', price: spotPrice }]),
  ];
}

/** A price list gives nominal sizes, so more is held back than the usual clouds reserve for the system. */
function ownType(name: string, row: Row): Omit<InstanceType, 'offerings'> {
  const [cores, memory] = [row.number('cpu'), row.bytes('memory')];
  if (!cores || !memory) return { name, labels: {}, capacity: {}, allocatable: {} };
  const capacity = { cpu: Math.round(cores * 1000), memory, pods: Math.floor(row.number('pods') ?? 110) };
  return {
    name,
    labels: { [ARCH]: row.choice('arch', ARCHITECTURES) ?? 'amd64', [OS]: 'linux' },
    capacity,
    allocatable: {
      cpu: Math.max(0, Math.floor(capacity.cpu * 0.99) - 100),
      memory: Math.max(0, Math.floor(memory * 0.9 - 1.5 * GIB)),
      pods: capacity.pods,
    },
  };
}
