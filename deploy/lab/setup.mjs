// Runs before `npm start`, `npm test` and `npm run race`. Plain JavaScript, since a fresh clone has no compiler yet.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const manifest = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {});

function npm(...args) {
  if (spawnSync('npm', args, { stdio: ['ignore', 2, 2] }).status === 0) return;
  console.error(`Set-up failed in \`npm ${args.join(' ')}\`; the cause is above.`);
  process.exit(1);
}

const { dependencies, devDependencies } = manifest('package.json');
const installed = Object.entries({ ...dependencies, ...devDependencies }).every(
  ([name, version]) => manifest(`node_modules/${name}/package.json`).version === version,
);
if (!installed) npm('ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
// Types are left to `npm run typecheck`, so that a test can run in the middle of a change.
npm('run', '--silent', 'build');
