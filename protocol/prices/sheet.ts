// Finds the table of prices in a CSV file: its delimiter, its header among any title rows, and what each column means.
import { CsvError, parse, type Info } from 'csv-parse/sync';
import { BadInput } from '../errors.ts';

/** Tried in this order against a heading's words, in lower case. */
const HEADINGS = {
  capacityType: /^((capacity|purchase|pricing|billing|market) ?(type|option|model)|(instance )?lifecycle|market)$/,
  name: /^((instance|machine|node|vm|api) ?)?(type|name|type name)$|^(instance|machine|sku|vm size)$/,
  zone: /^(availability )?zone$|^az$/,
  region: /^region( code)?$/,
  date: /^(price )?date$|^as of$/,
  currency: /^currency$/,
  available: /^available$/,
  arch: /^arch(itecture)?$/,
  cpu: /^(v ?cpus?|cpus?|cores)$/,
  memory: /^(instance )?(memory|mem|ram)( in)?( [gm]i?b?)?$/,
  pods: /^(max )?pods$/,
  spotPrice: /^(?!.*\b(per (v?cpu|core|gi?b)|savings?|discount|interrupt\w*)\b).*\bspot\b/,
  price:
    /^(?!.*\b(per (v?cpu|core|gi?b)|reserved|total)\b).*\b(price|cost|rate|on ?demand|hourly|monthly|usd|eur|hour|hr)\b/,
};
export type Column = keyof typeof HEADINGS;

export type Sheet = {
  delimiter: string;
  /** As written, for the units that they name. */
  headings: Partial<Record<Column, string>>;
  rows: { line: number; cells: Partial<Record<Column, string>> }[];
};

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_TITLE_ROWS = 50;

export const wordsOf = (heading: string) =>
  heading
    .replace(/([a-z]{2})([A-Z][a-z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, ' ')
    .replace(/\b([gm]i) b\b/, '$1b')
    .trim();

const columnOf = (heading: string) =>
  heading.length > 100
    ? undefined
    : (Object.keys(HEADINGS) as Column[]).find((one) => HEADINGS[one].test(wordsOf(heading)));

function isHeader(cells: string[]): boolean {
  const columns = cells.map(columnOf);
  return columns.includes('name') && (columns.includes('price') || columns.includes('spotPrice'));
}

const OPTIONS = { relax_column_count: true, relax_quotes: true, trim: true, record_delimiter: ['\r\n', '\n', '\r'] };

export function readSheet(file: string, text: string): Sheet {
  const opening = (delimiter: string) =>
    parse(text, { ...OPTIONS, delimiter, to: MAX_TITLE_ROWS, skip_records_with_error: true });
  const delimiter = DELIMITERS.find((one) => opening(one).some(isHeader));
  if (delimiter === undefined) {
    throw new BadInput(
      `${file} is not a kwok catalog, Karpenter's metrics or a CSV of prices. ` +
        'A CSV needs a header row with the columns "instance type" and "price".',
    );
  }
  const [header, ...body] = recordsFromHeader(file, text, delimiter);
  const columns = header!.record.map(columnOf);
  const named = (cells: string[]) =>
    Object.fromEntries(
      columns.flatMap((column, index) => (column && cells[index] ? [[column, cells[index].trim()]] : [])),
    );

  const twice = columns.find((column, index) => column && columns.indexOf(column) < index);
  if (twice) {
    const rivals = header!.record.filter((_, index) => columns[index] === twice).join('" and "');
    throw new BadInput(`${file}, line ${header!.info.lines}: the columns "${rivals}" could mean the same. Keep one.`);
  }
  // A row of units may follow the header, and belongs to it.
  const isUnits = body[0] && !named(body[0].record).name && !/\d/.test(body[0].record.join(''));
  const units = isUnits ? body.shift()!.record : [];
  const rows = body
    .filter(({ record }) => !isHeader(record) && !record[0]?.startsWith('#'))
    .map(({ record, info }) => {
      if (record.slice(columns.length).every((cell) => cell === '')) return { line: info.lines, cells: named(record) };
      throw new BadInput(
        `${file}, line ${info.lines}: more cells than headings. Put quotes round a value that holds "${delimiter}".`,
      );
    });
  return {
    delimiter,
    headings: named(header!.record.map((heading, index) => `${heading} ${units[index] ?? ''}`)),
    rows,
  };
}

function recordsFromHeader(file: string, text: string, delimiter: string) {
  try {
    const records = parse(text, { ...OPTIONS, delimiter, info: true }) as unknown as { record: string[]; info: Info }[];
    return records.slice(records.findIndex(({ record }) => isHeader(record)));
  } catch (error) {
    throw error instanceof CsvError ? new BadInput(`${file}: ${error.message}.`) : error;
  }
}
