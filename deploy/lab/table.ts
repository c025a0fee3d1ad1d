/** Aligned text: the first column to the left, the others to the right. */
export function table(rows: (string | number)[][]): string {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  const pad = (cell: string | number, column: number) => String(cell)[column ? 'padStart' : 'padEnd'](widths[column]!);
  return rows.map((row) => row.map(pad).join('   ')).join('\n');
}
