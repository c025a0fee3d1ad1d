// The nearest valid way to write what was mistyped.
import { closest, distance } from 'fastest-levenshtein';

/** Longer text is no near miss, and would only take time. */
const gist = (text: string) => text.slice(0, 100).toLowerCase();

export function nearest(word: string, valid: readonly string[]): string {
  const lowered = valid.map(gist);
  return valid[lowered.indexOf(closest(gist(word), lowered))]!;
}

/** By the whole name, or by the city alone. */
export function nearestTimeZone(name: string): string {
  const away = (zone: string) =>
    Math.min(...[zone, zone.split('/').at(-1)!].map((one) => distance(gist(name), gist(one))));
  return ['UTC', ...Intl.supportedValuesOf('timeZone')].reduce((best, zone) => (away(zone) < away(best) ? zone : best));
}

const UNITS: Record<string, [times: number, unit: string]> = {
  s: [1, 's'],
  m: [1, 'm'],
  h: [1, 'h'],
  d: [24, 'h'],
  w: [168, 'h'],
};

/** `7d` gives `168h`, and `30 minutes` gives `30m`. */
export function nearestDuration(text: string): string {
  const parts = [...gist(text).matchAll(/(\d+(?:[.,]\d+)?)\s*([smhdw]?)/g)].map(([, amount, letter]) => {
    const [times, unit] = UNITS[letter || 'm']!;
    return `${Number(amount!.replace(',', '.')) * times}${unit}`;
  });
  return parts.join('') || '30m';
}
