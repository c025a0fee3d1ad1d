/** With commas between thousands. `toLocaleString` would cost a short command a tenth of its time. */
export const grouped = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export const plural = (count: number, noun: string) => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;

/** The first few, and how many more there are. */
export function listOf(names: string[], most = 3): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${grouped(names.length - most)} more` : shown;
}
