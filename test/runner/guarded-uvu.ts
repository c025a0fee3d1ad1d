// uvu swallows what a hook throws and whatever is not an Error. Here every test and hook reports for itself.
import * as uvu from 'uvu';
import { skip } from '../support/programs.ts';
import { judge, report } from './report.ts';

type Step = uvu.Callback<uvu.Context>;
type Verdict = ReturnType<typeof judge>;

let lastId = 0;

export function suite(title = '', state: uvu.Context = {}) {
  const inner = uvu.suite(title, state);
  const named = (name: string) => (title ? `${title}: ${name}` : name);
  let empty = true;
  let brokenSuite: Verdict | undefined;
  let current: { id: number; name: string } | undefined;
  let verdict: Verdict | undefined;

  async function attempt(name: string, step: Step, context: Parameters<Step>[0]): Promise<Verdict | undefined> {
    await report({ type: 'running', name: named(name) });
    try {
      await step(context);
      return undefined;
    } catch (error) {
      return judge(error);
    }
  }

  function test(name: string, body: Step): void {
    empty = false;
    const declared = { id: ++lastId, name: named(name) };
    void report({ type: 'declared', ...declared });
    inner(name, async (context) => {
      current = declared;
      verdict ??= brokenSuite ?? (await attempt(name, body, context));
    });
  }

  const before = (hook: Step) =>
    inner.before(async (context) => {
      brokenSuite ??= await attempt('before hook', hook, context);
    });
  before.each = (hook: Step) =>
    inner.before.each(async (context) => {
      verdict ??= brokenSuite ?? (await attempt(`before ${context.__test__}`, hook, context));
    });

  const after = (hook: Step) =>
    inner.after(async (context) => {
      const trouble = await attempt('after hook', hook, context);
      // Cleaning up after a set-up that never happened is bound to fail.
      if (trouble && !brokenSuite) await report({ type: 'ended', name: named('after hook'), ...trouble });
    });
  after.each = (hook: Step) =>
    inner.after.each(async (context) => {
      const trouble = await attempt(`after ${context.__test__}`, hook, context);
      verdict ??= trouble;
    });

  return Object.assign(test, {
    before,
    after,
    skip: (name = 'a test') => test(name, () => skip('marked with test.skip')),
    only() {
      throw new Error('test.only hides every other test. Use `npm test -- FILTER`.');
    },
    run() {
      if (empty) throw new Error(`The suite "${title}" has no tests.`);
      inner.after.each(async () => {
        await report({ type: 'ended', ...current!, outcome: 'passed', ...verdict });
        verdict = undefined;
      });
      inner.run();
    },
  });
}

export const test = suite();
