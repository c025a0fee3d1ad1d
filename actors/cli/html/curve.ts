// The cost after each wave. Only the lines are SVG, so that the words keep their size at any width.
import type { PlanReport } from '../report/plan.ts';
import { lapse, money, perMonth, sum } from '../report/words.ts';
import { html, type Markup } from './markup.ts';

/** A month's cost now and after each wave. Counted back from the end, which has lost what was already leaving. */
function costsOf({ cost, waves, nodes }: PlanReport): number[] {
  const prices = new Map(nodes.map(({ name, monthlyCost }) => [name, monthlyCost ?? 0]));
  const priceOf = (names: string[]) => sum(names.map((name) => prices.get(name) ?? 0));
  const costs = [perMonth(cost.after)!];
  for (const { commands } of waves.slice(1).reverse()) {
    const freed = sum(commands.map(({ remove, launch }) => priceOf(remove) - priceOf(launch.map(({ name }) => name))));
    costs.push(costs.at(-1)! + freed);
  }
  return [perMonth(cost.before)!, ...costs.reverse()];
}

export function curve(report: PlanReport): Markup | false {
  const { cost, waves, prices, estimatedSeconds } = report;
  if (!cost.before || cost.after === null || waves.length === 0) return false;
  const [costs, bound] = [costsOf(report), perMonth(cost.lowerBound)];
  const top = costs.reduce((a, b) => Math.max(a, b)) * 1.12;
  const y = (amount: number) => (100 - (100 * amount) / top).toFixed(2);
  const points = costs.map((amount, wave) => `${((100 * wave) / waves.length).toFixed(2)},${y(amount)}`).join(' ');
  const [first, last] = [money(costs[0]!, prices), money(costs.at(-1)!, prices)];
  return html`<figure class="card">
    <h2>Cost a month, wave by wave</h2>
    <div class="curve" role="img" aria-label="From ${first} now to ${last} after wave ${waves.length}">
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        <polygon points="0,100 ${points} 100,100" />
        <polyline points="${points}" />
        ${bound !== null && html`<line x1="0" x2="100" y1="${y(bound)}" y2="${y(bound)}" />`}
      </svg>
      <b style="left:0;top:${y(costs[0]!)}%">${first}</b>
      <b style="right:0;top:${y(costs.at(-1)!)}%">${last}</b>
      ${bound !== null && html`<small style="top:${y(bound)}%">Lower bound ${money(bound, prices)}</small>`}
    </div>
    <figcaption class="axis">
      <span>Now</span><span>Wave ${waves.length}, about ${lapse(estimatedSeconds)}</span>
    </figcaption>
  </figure>`;
}
