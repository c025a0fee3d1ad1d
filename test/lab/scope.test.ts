import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { test } from 'uvu';
import { waitFor } from '../../deploy/lab/wait.ts';

const OWNER = `
import { once } from 'node:events';
import { Scope } from './deploy/lab/scope.ts';
const scope = new Scope();
const child = scope.spawn('sh', ['-c', 'sleep 600 & echo $!; wait']);
const [grandchild] = await once(child.stdout, 'data');
console.log(JSON.stringify({ folder: scope.folder, pids: [child.pid, Number(grandchild)] }));
eval(String(await once(process.stdin, 'data')));
`;

/** A zombie is dead, though nobody may ever collect it in a container. */
const isAlive = (pid) => /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim());

const endings = {
  'close()': (owner) => owner.stdin.end('scope.close()'),
  'a crash': (owner) => owner.stdin.end('throw new Error()'),
  'Ctrl-C': (owner) => process.kill(-owner.pid, 'SIGINT'),
  'kill -9': (owner) => process.kill(-owner.pid, 'SIGKILL'),
};

for (const [name, end] of Object.entries(endings)) {
  test(`no process or folder outlives ${name}`, async () => {
    const owner = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', OWNER], { detached: true });
    const { folder, pids } = JSON.parse(String(await once(owner.stdout, 'data')));
    assert.ok(existsSync(folder) && pids.every(isAlive));
    end(owner);
    await waitFor('the clean-up', () => !existsSync(folder) && !pids.some(isAlive), 20_000);
  });
}

test.run();
