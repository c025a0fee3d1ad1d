// Reads the cells of a price list as numbers, money and sizes, and names the cell that it cannot read.
import { BadInput } from '../errors.ts';
import { marksShownBy, readings, type DecimalMark } from './numbers.ts';
import { wordsOf, type Column, type Sheet } from './sheet.ts';
import { GIB, HOURS_A_MONTH, MIB, toMicro } from './units.ts';

const NUMERIC: Column[] = ['price', 'spotPrice', 'cpu', 'memory'];
const BLANK = /^(|[-–—?]+|#?n\/?a|nan|null|none|unknown|unavailable|tbd)$/i;
const CURRENCY =
  /(?:\b[A-Z]{1,2})?\p{Sc}|(?<![A-Z])(?:USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|BRL|SEK|NOK|DKK|PLN)(?![A-Z])/iu;
const SIGNS: Record<string, string> = { USD: '$', US$: '$', EUR: '€', GBP: '£', JPY: '¥', INR: '₹' };
const PERIODS: [RegExp, number][] = [
  [/\b(hourly|hour|hr|h)\b/, 1],
  [/\b(daily|day)\b/, 24],
  [/\b(weekly|week)\b/, 7 * 24],
  [/\b(monthly|month|mo)\b/, HOURS_A_MONTH],
  [/\b(yearly|year|yr|annual|annually)\b/, 12 * HOURS_A_MONTH],
  [/\b(minute|min)\b/, 1 / 60],
  [/\b(second|sec)\b/, 1 / 3600],
];
/** Clouds write GB and mean GiB. */
const SIZES: [RegExp, number][] = [
  [/\bgi?b?\b/, GIB],
  [/\bmi?b?\b/, MIB],
];

/** A cell such as "$0.096 hourly" without its currency, as the number and the words after it. */
function split(cell: string): { figure: string; unit: string } {
  const bare = cell.replace(CURRENCY, '').replace(/^['+]/, '').trim();
  const end = bare.search(/\d\D*$/) + 1;
  return { figure: bare.slice(0, end), unit: bare.slice(end).trim() };
}

export function rowsOf(file: string, sheet: Sheet): Row[] {
  const shown = marksShownBy(
    sheet.rows.flatMap(({ cells }) => NUMERIC.map((column) => split(cells[column] ?? '').figure)),
  );
  return sheet.rows.map((row) => new Row({ file, sheet, marks: shown }, row));
}

type Context = { file: string; sheet: Sheet; marks: DecimalMark[] };

export class Row {
  readonly line: number;
  readonly #cells: Sheet['rows'][number]['cells'];
  readonly #context: Context;

  constructor(context: Context, { line, cells }: Sheet['rows'][number]) {
    this.line = line;
    this.#cells = cells;
    this.#context = context;
  }

  bad(column: Column, cause: string): BadInput {
    const cell = `"${this.#cells[column] ?? ''}" under "${this.#heading(column)}"`;
    return new BadInput(`${this.#context.file}, line ${this.line}: ${cell} ${cause}.`);
  }

  texts(): string[] {
    return Object.values(this.#cells);
  }

  text(column: Column): string | undefined {
    const cell = this.#cells[column] ?? '';
    return BLANK.test(cell) ? undefined : cell;
  }

  choice<Value>(column: Column, choices: Record<string, Value>): Value | undefined {
    const text = this.text(column);
    if (text === undefined) return undefined;
    const word = wordsOf(text).replaceAll(' ', '');
    if (!Object.hasOwn(choices, word))
      throw this.bad(column, `must be ${[...new Set(Object.values(choices))].join(' or ')}`);
    return choices[word];
  }

  number(column: Column): number | undefined {
    const text = this.text(column);
    if (text === undefined) return undefined;
    const { figure } = split(text);
    const { marks, sheet } = this.#context;
    // Where commas part the cells, a point is a decimal point unless other numbers show otherwise.
    const pointByDefault = marks.length === 0 && sheet.delimiter === ',' && figure.includes('.');
    const [value, other] = readings(figure, pointByDefault ? ['.'] : marks);
    if (value === undefined) throw this.bad(column, 'is not a number of zero or more');
    if (other === undefined) return value;
    const [fraction, whole] = [Math.min(value, other), Math.max(value, other)];
    throw this.bad(column, `could be ${fraction} or ${whole}. Write it as ${fraction.toFixed(4)} or as ${whole}`);
  }

  /** In micro-dollars. Zero is unknown, since that is what a spreadsheet makes of a price it did not find. */
  hourlyPrice(column: Column): number | null {
    const amount = this.number(column);
    return amount ? Math.max(1, toMicro(amount / (this.#unit(column, PERIODS) ?? 1))) : null;
  }

  bytes(column: Column): number | undefined {
    const amount = this.number(column);
    if (amount === undefined) return undefined;
    const unit = this.#unit(column, SIZES);
    if (unit === undefined) throw this.bad(column, 'has no unit. Name the column "memory GiB" or "memory MiB"');
    return Math.round(amount * unit);
  }

  currencies(): string[] {
    const priced = (['price', 'spotPrice'] as const).filter((column) => this.text(column) !== undefined);
    return priced.flatMap((column) => {
      const found = CURRENCY.exec(`${this.text('currency') ?? ''} ${this.text(column)} ${this.#heading(column)}`);
      const name = found?.[0].toUpperCase();
      return name === undefined ? [] : (SIGNS[name] ?? name);
    });
  }

  #heading(column: Column): string {
    return this.#context.sheet.headings[column] ?? '';
  }

  /** The cell's own unit, or else its column's. */
  #unit(column: Column, units: [RegExp, number][]): number | undefined {
    const { unit } = split(this.text(column) ?? '');
    const found = units.find(([words]) => words.test(wordsOf(unit || this.#heading(column))));
    if (unit && !found)
      throw this.bad(column, `ends in "${unit}", which is not a unit that ebb knows. Give the number alone`);
    return found?.[1];
  }
}
