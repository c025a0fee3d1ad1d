// Numbers as spreadsheets write them, in any locale.

export type DecimalMark = '.' | ',';

/** Thousands may be set off by the other mark, by a space or by an apostrophe. */
const SPELLINGS: Record<DecimalMark, RegExp> = {
  '.': /^(?=\.?\d)(\d*|[1-9]\d{0,2}([,\s'’]\d{3})+)(\.\d*)?(e[+-]?\d+)?$/i,
  ',': /^(?=,?\d)(\d*|[1-9]\d{0,2}([.\s'’]\d{3})+)(,\d*)?(e[+-]?\d+)?$/i,
};

export function readNumber(text: string, mark: DecimalMark): number | undefined {
  if (!SPELLINGS[mark].test(text)) return undefined;
  const value = Number(text.replace(mark === '.' ? /[,\s'’]/g : /[.\s'’]/g, '').replace(',', '.'));
  return Number.isFinite(value) ? value : undefined;
}

const marksThatRead = (text: string) => (['.', ','] as const).filter((mark) => readNumber(text, mark) !== undefined);

/** The marks that are shown to be in use by numbers which can be read only one way, such as 0,096. */
export function marksShownBy(texts: string[]): DecimalMark[] {
  return [...new Set(texts.map(marksThatRead).flatMap((marks) => (marks.length === 1 ? marks : [])))];
}

/** Every value that `text` could have among numbers that use `marks`: none, one, or two if it is ambiguous. */
export function readings(text: string, marks: DecimalMark[]): number[] {
  const possible = marksThatRead(text);
  const likely = possible.length === 2 && marks.length === 1 ? marks : possible;
  return [...new Set(likely.map((mark) => readNumber(text, mark)!))];
}
