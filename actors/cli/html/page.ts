// A plan as one web page that needs nothing else. All but the search is drawn here, so it reads with scripts off.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { PlanReport } from '../report/plan.ts';
import { priceSource, summaryOf } from '../report/summary.ts';
import { curve } from './curve.ts';
import { dataElement, html, Markup } from './markup.ts';
import { picture } from './picture.ts';
import { blockers, figures, instanceTypes, misplaced, search, warnings } from './sections.ts';
import { storiesOf } from './stories.ts';

/** `subject` names the cluster or the dump, and `time` is when it was judged. */
export type About = { subject: string; time: number; agedDump: boolean };

const asset = (name: string) => readFileSync(new URL(import.meta.resolve(`#page/${name}`)), 'utf8');

export function renderPage(report: PlanReport, { subject, time, agedDump }: About): string {
  const [summary, stories, script] = [summaryOf(report), storiesOf(report), asset('search.js')];
  const hash = createHash('sha256').update(script).digest('base64');
  const judged = `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta
          http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'"
        />
        <title>ebb plan: ${subject}</title>
        ${new Markup(`<style>${asset('style.css')}</style>`)}
      </head>
      <body>
        <header>
          <p class="note"><b>ebb plan</b> for ${subject}: ${summary.size}, at ${judged}</p>
          <h1 class="${summary.cost}">${summary.verdict}</h1>
        </header>
        <main>
          ${figures(report, summary)} ${warnings(report, summary, agedDump)} ${picture(report, stories)}
          <section class="halves">${curve(report)} ${instanceTypes(report)}</section>
          ${blockers(report)} ${misplaced(report)} ${search}
        </main>
        <footer class="note">
          Nothing was changed. ${priceSource(report.prices)} The plan treats every pool as adopted. A wave is what the
          disruption budgets allow at once.
        </footer>
        ${dataElement('stories', stories)} ${new Markup(`<script type="module">${script}</script>`)}
      </body>
    </html>`;
  return `${page.source}\n`;
}
