import { existsSync } from 'node:fs';
import { closest } from 'fastest-levenshtein';
import { BadInput } from '../../protocol/errors.ts';
import * as questions from '../../workers/questions.ts';
import { ask } from './ask.ts';
import type { ExplainFlags } from './flags.ts';
import { print } from './output.ts';
import { explainReport } from './report/explain.ts';
import { renderExplanation } from './report/explain-text.ts';
import { screenOf } from './report/screen.ts';

/** Every node if none is named. `node/NAME` will do, as `kubectl get -o name` prints it. */
export async function explain(node: string | undefined, paths: string[], flags: ExplainFlags): Promise<void> {
  if (
    node !== undefined &&
    paths.length === 0 &&
    /^-$|\.(json|ya?ml|gz)$/.test(node) &&
    (node === '-' || existsSync(node))
  ) {
    throw new BadInput(`${node} is a dump, not a node. Put a node's name or --all before it.`);
  }
  const name = node?.replace(/^nodes?\//, '');
  const answered = await ask(
    paths,
    flags,
    async (pool, snapshot, situation, { tables: { nodes } }) => {
      const names = [...nodes.keys()];
      if (name !== undefined && !nodes.has(name)) {
        throw new BadInput(
          `There is no node "${name}".${names.length > 0 ? ` The nearest is "${closest(name, names)}".` : ''}`,
        );
      }
      const asked = [pool, snapshot, situation, name === undefined ? names : [name]] as const;
      return {
        verdicts: await questions.explain(...asked),
        overflowingControllers: await questions.overflowingControllers(...asked),
      };
    },
    { brief: true },
  );
  const report = explainReport(answered);
  const detail = name !== undefined || (flags.detail ?? false);
  await print(flags, report, () => renderExplanation(report, screenOf(process.stdout), detail));
}
