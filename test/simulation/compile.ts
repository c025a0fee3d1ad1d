// Under tsx every closure is given its name as it is made, which a long run cannot afford. So such runs are compiled.
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const pathOf = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url));

/** Nearly all that a seed allocates dies young. */
const NODE_FLAGS = ['--max-semi-space-size=32'];

/** Runs `seeds.ts` with `flags`. Each of `edits` is a file, a text in it, and what to put in its place. No file changes. */
export async function runCompiled(flags, { edits = [], stdio = 'pipe' } = {}) {
  const outfile = pathOf(`dist/simulation-${process.pid}.js`);
  const edited = ({ path }) => {
    const own = edits.filter(([file]) => pathOf(file) === path);
    if (own.length === 0) return undefined;
    return {
      loader: 'ts',
      contents: own.reduce((text, [, from, to]) => text.replace(from, to), readFileSync(path, 'utf8')),
    };
  };
  await build({
    entryPoints: [pathOf('test/simulation/seeds.ts')],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    logLevel: 'error',
    plugins: [{ name: 'edits', setup: (builder) => builder.onLoad({ filter: /\.ts$/ }, edited) }],
  });
  const result = spawnSync(process.execPath, [...NODE_FLAGS, outfile, ...flags], { stdio, encoding: 'utf8' });
  rmSync(outfile);
  return result;
}
