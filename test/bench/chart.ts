import { lastOf, type Result } from './result.ts';

const [WIDTH, HEIGHT] = [760, 380];
const PLOT = { left: 56, right: 610, top: 56, bottom: 330 };
const COLOURS = { ebb: '#0969da', karpenter: '#bc4c00' };
const NAMES = { ebb: 'ebb', karpenter: 'Karpenter' };
const GREY = '#59636e';
const LINE_HEIGHT = 16;

const escape = (text: string) => text.replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** Round numbers from 0 to at least `most`. */
function ticks(most: number): number[] {
  const magnitude = 10 ** Math.floor(Math.log10((most || 1) / 6));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((size) => most / size <= 6)!;
  return Array.from({ length: Math.ceil((most || 1) / step) + 1 }, (_, index) => Number((index * step).toPrecision(6)));
}

/** The cost curves of one race, as SVG. A run that has settled is continued with a dashed line. */
export function chart(results: Result[]): string {
  const { title, lowerBound } = results[0]!;
  const endS = Math.max(1, ...results.map((result) => Math.floor(lastOf(result).at)));
  const costs = ticks(Math.max(...results.flatMap(({ curve }) => curve.map(({ cost }) => cost))));
  const minutes = ticks(endS / 60).filter((minute) => minute * 60 <= endS);
  const x = (seconds: number) => Math.round(PLOT.left + (PLOT.right - PLOT.left) * Math.min(1, seconds / endS));
  const y = (cost: number) => Math.round(PLOT.bottom - ((PLOT.bottom - PLOT.top) * cost) / costs.at(-1)!);
  const text = (left: number, top: number, words: string | number, attributes = '') =>
    `<text x="${left}" y="${top}" ${attributes}>${escape(String(words))}</text>`;
  const level = (cost: number, fromS: number, attributes: string) =>
    `<path d="M${x(fromS)} ${y(cost)}H${PLOT.right}" ${attributes}/>`;

  function line(result: Result): string[] {
    const { curve, contender, settled } = result;
    const changes = curve.filter(({ cost }, index) => index > 0 && cost !== curve[index - 1]!.cost);
    const steps = [...changes, lastOf(result)].map(({ at, cost }) => `H${x(at)}V${y(cost)}`).join('');
    const stroke = `fill="none" stroke="${COLOURS[contender]}" stroke-width="2"`;
    const rest = settled ? [level(lastOf(result).cost, lastOf(result).at, `${stroke} stroke-dasharray="5 4"`)] : [];
    return [`<path d="M${x(0)} ${y(curve[0]!.cost)}${steps}" ${stroke}/>`, ...rest];
  }

  const ends = results.map((result) => ({
    ...lastOf(result),
    name: NAMES[result.contender],
    fill: COLOURS[result.contender],
  }));
  let top = -Infinity;
  const labels = [...ends, ...(lowerBound ? [{ name: 'lower bound', cost: lowerBound, fill: GREY }] : [])]
    .sort((a, b) => b.cost - a.cost)
    .map(({ name, cost, fill }) => {
      top = Math.max(top + LINE_HEIGHT, y(cost) + 4);
      return text(PLOT.right + 8, top, `${name} $${cost.toFixed(2)}`, `fill="${fill}"`);
    });

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13" fill="${GREY}">`,
    `<title>${escape(`Cost over time: ${title}`)}</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(PLOT.left, 30, `Dollars an hour: ${title}`, 'font-size="16" fill="#1f2328"'),
    ...costs.flatMap((cost) => [
      level(cost, 0, 'stroke="#e1e4e8"'),
      text(PLOT.left - 8, y(cost) + 4, cost, 'text-anchor="end"'),
    ]),
    ...minutes.map((minute) => text(x(minute * 60), PLOT.bottom + 18, minute, 'text-anchor="middle"')),
    text((PLOT.left + PLOT.right) / 2, PLOT.bottom + 38, 'minutes', 'text-anchor="middle"'),
    ...(lowerBound ? [level(lowerBound, 0, `stroke="${GREY}" stroke-dasharray="2 3"`)] : []),
    ...results.flatMap(line),
    ...labels,
    '</svg>\n',
  ].join('\n');
}
