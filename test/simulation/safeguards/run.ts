// usage: npm run safeguards [-- FILTER...]   Takes out each safeguard in turn, and looks for a seed that then fails.
import { runCompiled } from '../compile.ts';
import { SAFEGUARDS } from './list.ts';

/** Gives each safeguard a switch, so that one warm process can try them all. */
function withSwitches(file, source) {
  const edits = Object.entries(SAFEGUARDS).flatMap(([name, all]) => all.map((edit) => ({ name, ...edit })));
  return edits
    .filter((edit) => edit.file === file)
    .reduce((text, { name, place, otherwise }) => {
      const [before, expression, after] = place.split(/[«»]/);
      const parts = text.split(before + expression + after);
      if (parts.length !== 2)
        throw new Error(`${file} does not hold this exactly once: ${place}. Mend safeguards/list.ts.`);
      return parts.join(
        `${before}(globalThis.takenOut === ${JSON.stringify(name)} ? ${otherwise} : ${expression})${after}`,
      );
    }, source);
}

await runCompiled('test/simulation/safeguards/search.ts', withSwitches);
