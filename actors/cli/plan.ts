import * as questions from '../../workers/questions.ts';
import { ask } from './ask.ts';
import type { PlanFlags } from './flags.ts';
import { planReport } from './report/plan.ts';
import { renderPlan } from './report/plan-text.ts';
import { screenOf } from './report/screen.ts';

export async function plan(paths: string[], flags: PlanFlags): Promise<void> {
  const answered = await ask(paths, flags, (pool, snapshot, situation) =>
    questions.plan(pool, snapshot, situation, { waves: flags.waves }),
  );
  const report = planReport(answered);
  const view = { detail: flags.detail ?? false, agedDump: paths.length > 0 && flags.now === undefined };
  process.stdout.write(
    flags.output === 'json'
      ? `${JSON.stringify(report, null, 2)}\n`
      : renderPlan(report, screenOf(process.stdout), view),
  );
}
