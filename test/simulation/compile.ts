// Under tsx every closure is given its name as it is made, which a long run cannot afford. So such runs are compiled.
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
/** Nearly all that a seed allocates dies young. */
const NODE_FLAGS = ['--max-semi-space-size=32'];

/** Runs `entry` with this process's arguments, on source that `edit` may change on its way. No file changes. */
export async function runCompiled(entry, edit = (_file, text) => text) {
  const outfile = join(ROOT, `dist/simulation-${process.pid}.js`);
  const load = ({ path }) => ({ loader: 'ts', contents: edit(relative(ROOT, path), readFileSync(path, 'utf8')) });
  await build({
    entryPoints: [join(ROOT, entry)],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    plugins: [{ name: 'edit', setup: (builder) => builder.onLoad({ filter: /\.ts$/ }, load) }],
  });
  const command = [...NODE_FLAGS, outfile, ...process.argv.slice(2)];
  process.exitCode = spawnSync(process.execPath, command, { cwd: ROOT, stdio: 'inherit' }).status ?? 1;
  rmSync(outfile);
}
