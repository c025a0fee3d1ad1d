import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { test } from 'uvu';
import manifest from '../../package.json' with { type: 'json' };
import { file, folder } from '../files/fixtures.ts';
import { kubeconfigOf } from '../fleet/support/harness.ts';
import { EBB, ebb } from '../support/cli.ts';
import { program } from '../support/programs.ts';
import { chmodSync, symlinkSync } from 'node:fs';

/** Linked as npm links them. */
const bin = folder({});
chmodSync(EBB, 0o755);
for (const name of Object.keys(manifest.bin)) symlinkSync(EBB, `${bin}/${name}`);
const env = {
  PATH: [bin, process.env.PATH].join(delimiter),
  KUBECONFIG: file(JSON.stringify(kubeconfigOf({ 'arn:aws:eks:prod': 'https://a', 'x $(y)': 'https://b' }))),
};
const output = (command, ...args) => execFileSync(command, args, { env, encoding: 'utf8', stdio: 'pipe' });

test('every command has examples of its own', async () => {
  const commands = (await ebb('__complete', '')).stdout.match(/^\w+(?=\t)/gm);
  assert.ok(['plan', 'top', 'events', 'completion'].every((name) => commands.includes(name)));
  for (const name of commands) assert.match((await ebb(name, '--help')).stdout, new RegExp(`Examples:\n.*ebb ${name}`));
});

test('bash completes commands, flags, formats and contexts', () => {
  const lines = [
    'ebb pl',
    'ebb plan --det',
    'ebb plan -o h',
    'ebb plan --output=y',
    'ebb top --context arn:aws:e',
    'ebb plan --context x',
  ];
  const script = `source <(ebb completion bash)
    for COMP_LINE; do COMP_POINT=\${#COMP_LINE}; _ebb; echo "\${COMPREPLY[*]}"; done`;
  assert.deepEqual(output('bash', '-c', script, 'bash', ...lines).split('\n'), [
    'plan',
    '--detail',
    'html',
    'yaml',
    'eks:prod',
    'x\\ \\$\\(y\\)',
    '',
  ]);
});

test('kubectl runs it as a plugin, under that name, and completes it', () => {
  const kubectl = (...args) => output(program('kubectl'), ...args);
  assert.match(kubectl('ebb', 'plan', '--help'), /^Usage: kubectl ebb plan [^]*Examples:\n {2}kubectl ebb plan /);
  assert.match(kubectl('__complete', 'ebb', 'exp'), /^explain\t.*\n:4\n/);
});

test.run();
