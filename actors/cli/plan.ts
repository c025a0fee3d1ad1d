import { basename } from 'node:path';
import { BadInput } from '../../protocol/errors.ts';
import * as questions from '../../workers/questions.ts';
import { ask } from './ask.ts';
import type { PlanFlags } from './flags.ts';
import { print } from './output.ts';
import { planReport } from './report/plan.ts';
import { renderPlan } from './report/plan-text.ts';
import { screenOf } from './report/screen.ts';

export async function plan(paths: string[], flags: PlanFlags): Promise<void> {
  if (flags.output === 'html' && process.stdout.isTTY) {
    throw new BadInput('-o html writes a web page. Send it to a file: ebb plan -o html > plan.html');
  }
  const answered = await ask(paths, flags, (pool, snapshot, situation) =>
    questions.plan(pool, snapshot, situation, { waves: flags.waves }),
  );
  const report = planReport(answered);
  const agedDump = paths.length > 0 && flags.now === undefined;
  if (flags.output !== 'html') {
    const view = { detail: flags.detail ?? false, agedDump };
    return print(flags, report, () => renderPlan(report, screenOf(process.stdout), view));
  }
  const { renderPage } = await import('./html/page.ts');
  // Only the files' own names, since the page is made to be sent on.
  const subject = answered.context ?? paths.map((path) => (path === '-' ? 'a dump' : basename(path))).join(', ');
  process.stdout.write(renderPage(report, { subject, time: flags.now ?? Date.now(), agedDump }));
}
