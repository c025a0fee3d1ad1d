// The page's figures, warnings, tables and search.
import { collectCommand } from '../../files/gaps.ts';
import { grouped, listOf, plural } from '../../files/words.ts';
import { ADVICE } from '../report/advice.ts';
import { misplacedNotes, windowNotes } from '../report/controls-text.ts';
import { requestedShare } from '../report/nodes.ts';
import type { PlanReport } from '../report/plan.ts';
import { AGED_DUMP, INCOMPLETE_DUMP, priceDoubt, type Summary } from '../report/summary.ts';
import { aMonth, lapse, money, percent, perMonth, sum } from '../report/words.ts';
import { html, withCode, type Markup } from './markup.ts';
import { FATES } from './picture.ts';

export function figures(report: PlanReport, { removals, launches, evictions }: Summary): Markup {
  const { cost, prices, nodes, waves, estimatedSeconds } = report;
  const change = (of: (when: 'before' | 'after') => string) => `${of('before')} → ${of('after')}`;
  const taken = (resource: 'cpu' | 'memory') => change((when) => percent(requestedShare(nodes, when, resource)));
  const figure = (title: string, value: string, note: string) =>
    html`<div class="card">
      <dt>${title}</dt>
      <dd>${value}</dd>
      <dd class="note">${note}</dd>
    </div>`;
  return html`<dl class="figures">
    ${figure(
      'Cost a month',
      change((when) => money(perMonth(cost[when]), prices)),
      cost.lowerBound === null ? '' : `Lower bound ${money(perMonth(cost.lowerBound), prices)}, if held nodes stay`,
    )}
    ${figure(
      'Nodes',
      change((when) => grouped(nodes.filter((node) => node[when]).length)),
      removals.length > 0 ? `Remove ${removals.join(', ')}; launch ${grouped(launches)}` : '',
    )}
    ${figure('CPU requested', taken('cpu'), `Memory ${taken('memory')}`)}
    ${figure(
      'Evictions',
      grouped(evictions),
      waves.length > 0 ? `In ${plural(waves.length, 'wave')}, about ${lapse(estimatedSeconds)}` : '',
    )}
  </dl>`;
}

export function warnings(report: PlanReport, summary: Summary, agedDump: boolean): Markup[] {
  const { prices, gaps } = report;
  const doubt = priceDoubt(prices);
  const incomplete = html`<b>${INCOMPLETE_DUMP}</b> It lacks:
    <ul>
      ${gaps.map(({ missing, effect }) => html`<li>${missing}. ${effect}</li>`)}
    </ul>
    Use <code>ebb dump</code>, or add <code>${collectCommand(...gaps.flatMap(({ kinds }) => kinds))}</code>`;
  return [
    ...(gaps.length > 0 ? [incomplete] : []),
    ...(doubt ? [html`<b>${doubt}</b> Pass your own prices with <code>--catalog</code>.`] : []),
    ...summary.warnings.map(({ text, pods }) => html`<b>${text}:</b> ${listOf(pods)}`),
    ...windowNotes(report),
    ...(agedDump && summary.expires ? [AGED_DUMP] : []),
  ].map((content) => html`<div class="warning" role="note">${content}</div>`);
}

export function instanceTypes({ instanceTypes: types }: PlanReport): Markup {
  const most = types.reduce((top, { before, after }) => Math.max(top, before, after), 1);
  const count = (nodes: number) =>
    html`<td style="--share:${Math.round((100 * nodes) / most)}%">${grouped(nodes)}</td>`;
  return html`<div class="card">
    <h2 id="types">Nodes by type</h2>
    <div class="types scrolls" role="region" aria-labelledby="types" tabindex="0">
      <table>
        <thead>
          <tr>
            <th>Type</th>
            <th>Now</th>
            <th>After</th>
          </tr>
        </thead>
        ${types.map(
          ({ name, before, after }) =>
            html`<tr>
              <th scope="row">${name ?? 'unknown'}</th>
              ${count(before)}${count(after)}
            </tr>`,
        )}
      </table>
    </div>
  </div>`;
}

export function blockers({ blockers: groups, prices }: PlanReport): Markup {
  const mendable = groups.filter(({ fix }) => fix !== null);
  const held = sum(mendable.map(({ monthlyCost }) => monthlyCost ?? 0));
  const items = mendable.map(
    ({ code, nodes, monthlyCost, example, fix }) =>
      html`<li style="--share:${Math.round((100 * (monthlyCost ?? 0)) / (held || 1))}%">
        <div class="amount">${aMonth(monthlyCost, prices)}</div>
        <div>
          <h3>${ADVICE[code].title}</h3>
          <p class="note">${example.node}: ${example.message}</p>
          <p><b>Fix:</b> ${withCode(fix!)}</p>
        </div>
        <button type="button" data-cause="${ADVICE[code].title}">Show ${plural(nodes, 'node')}</button>
      </li>`,
  );
  return html`<section>
    <h2>In the way</h2>
    ${
      items.length === 0
        ? html`<p class="note">Nothing that you could change holds a node.</p>`
        : html`<p class="note">By what the held nodes cost, which is the most that each fix could save.</p>
            <ol class="card blockers">
              ${items}
            </ol>`
    }
  </section>`;
}

export function misplaced(report: PlanReport): Markup | false {
  const { pods, more } = report.misplaced;
  const notes = [...misplacedNotes(report), ...(more > 0 ? [`and ${grouped(more)} more`] : [])];
  return (
    pods.length > 0 &&
    html`<section>
      <h2 id="misplaced">${plural(pods.length + more, 'misplaced pod')}</h2>
      <ul class="card scrolls" aria-labelledby="misplaced" tabindex="0">
        ${notes.map((note) => html`<li>${note}</li>`)}
      </ul>
    </section>`
  );
}

export const search = html`<section>
  <h2>Why does a node stay, or go?</h2>
  <noscript><p class="note">The search needs JavaScript.</p></noscript>
  <div class="controls" role="search">
    <input
      id="query"
      type="search"
      aria-label="Search the nodes"
      placeholder="Node, pod, type, zone or reason (press /)"
    />
    <select id="filter" aria-label="Show">
      <option value="">All nodes</option>
      ${Object.entries(FATES).map(([fate, title]) => html`<option value="${fate}">${title}</option>`)}
    </select>
    <output id="count" class="note"></output>
  </div>
  <div id="results" class="card"></div>
  <button type="button" id="more" hidden>Show more</button>
</section>`;
