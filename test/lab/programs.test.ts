import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { MissingProgram, program } from '../../deploy/lab/programs.ts';
import { Scope } from '../../deploy/lab/scope.ts';

const scope = new Scope();
test.before.each(() => {
  Object.assign(process.env, { PATH: '', KUBE_BIN: '', XDG_CACHE_HOME: scope.folder });
});
test.after(() => scope.close());

for (const variable of ['PATH', 'KUBE_BIN']) {
  test(`a program is taken from ${variable}`, () => {
    const path = scope.write('kubectl', '');
    process.env[variable] = scope.folder;
    assert.equal(program('kubectl'), path);
  });
}

test('a program that cannot be installed says what to install, and leaves nothing in the cache', () => {
  assert.throws(() => program('etcd'), MissingProgram);
  assert.throws(() => program('etcd'), /micromamba cannot be run.*kubernetes-server=1\.34/);
  assert.throws(() => program('nats-server'), /apt-get cannot be run.*apt-get install nats-server/);
  assert.deepEqual(readdirSync(join(scope.folder, 'kube-ebb')), []);
});

test.run();
