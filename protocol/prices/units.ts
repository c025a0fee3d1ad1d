export const MIB = 2 ** 20;
export const GIB = 2 ** 30;
export const HOURS_A_MONTH = 730;

export const toMicro = (dollars: number) => Math.round(dollars * 1e6);
export const fromMicro = (microDollars: number | null) => (microDollars === null ? null : microDollars / 1e6);

/** A symbol goes before the figure, and a code after it. */
export const withCurrency = (figure: string | number, currency = '$') =>
  /\p{Sc}/u.test(currency) ? `${currency}${figure}` : `${figure} ${currency}`;
