import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'uvu';
import { Scope } from '../../deploy/lab/scope.ts';

const PRELUDE = `
import { suite, test } from 'uvu';
import { MissingProgram, skip } from '${new URL('../support/programs.ts', import.meta.url).href}';
const fine = () => {};
const broken = () => { throw new Error('boom'); };
const missing = () => { throw new MissingProgram('install etcd'); };
`;

async function runTests(source, { env = {}, filter = 'case' } = {}) {
  const scope = new Scope();
  try {
    scope.write('package.json', '{"type":"module"}');
    scope.write('case.test.ts', PRELUDE + source);
    const { status, stdout } = spawnSync(
      process.execPath,
      ['--import', 'tsx', 'test/run.ts', '--root', scope.folder, filter],
      { encoding: 'utf8', env: { ...process.env, CI: '', ...env } },
    );
    return { status, stdout, lastLine: stdout.trimEnd().split('\n').at(-1) };
  } finally {
    await scope.close();
  }
}

const one = `test('a', fine); test.run();`;
const hurried = { env: { TEST_TIMEOUT: '3' } };
const inCi = { env: { CI: 'true' } };

function reports(name, source, summary, reason = /./, options) {
  test(`reports ${name}`, async () => {
    const { status, stdout, lastLine } = await runTests(source, options);
    assert.match(lastLine, summary instanceof RegExp ? summary : new RegExp(`^${summary}$`), stdout);
    assert.match(stdout, reason);
    assert.equal(status, lastLine.includes(', 0 failed') ? 0 : 1);
  });
}

reports('passing tests', `test('b', fine); ${one}`, '2 passed, 0 failed');
reports('a failing test', `test('b', broken); ${one}`, '1 passed, 1 failed', /boom/);
reports('a thrown string', `test('b', () => { throw 'text'; }); ${one}`, '1 passed, 1 failed', /text/);
reports('a thrown undefined', `test('b', () => Promise.reject()); ${one}`, '1 passed, 1 failed');
reports('a before hook that throws', `test.before(broken); ${one}`, '0 passed, 1 failed', /boom/);
reports('a before.each hook that throws', `test.before.each(broken); ${one}`, '0 passed, 1 failed', /boom/);
reports('an after.each hook that throws', `test.after.each(broken); ${one}`, '0 passed, 1 failed', /boom/);
reports('an after hook that throws', `test.after(broken); ${one}`, '1 passed, 1 failed', /boom/);
reports('a filter that matches nothing', one, '0 passed, 1 failed', /no test file matches/, { filter: 'typo' });
reports('a file with no tests', '', '0 passed, 1 failed', /no tests/);
reports('an empty suite', `suite('empty').run();`, '0 passed, 1 failed', /no tests/);
reports('a suite that is never run', `suite('s')('b', fine); ${one}`, '1 passed, 1 failed', /never ran/);
reports('a test declared after run()', `${one} test('b', fine);`, '1 passed, 1 failed', /never ran/);
reports('test.only', `test['only']('b', fine); ${one}`, '0 passed, 1 failed', /hides every other test/);
reports('a file that does not load', 'broken();', '0 passed, 1 failed', /boom/);
reports('an exit with status 0', `test('b', () => process.exit(0)); ${one}`, '0 passed, 2 failed', /status 0/);
reports('an unhandled rejection', `test('b', () => { Promise.reject(new Error()); }); test.run();`, /, 1 failed$/);
reports(
  'a test that never resolves',
  `test('b', () => new Promise(fine)); test.run();`,
  '0 passed, 1 failed',
  /./,
  hurried,
);
reports(
  'a test that spins',
  `test('b', () => { for (;;); }); test.run();`,
  '0 passed, 1 failed',
  /took over 3 s/,
  hurried,
);
reports('an open handle', `setInterval(fine, 1000); ${one}`, '1 passed, 0 failed');
reports('a missing program', `test('b', missing); ${one}`, '1 passed, 0 failed, 1 skipped', /install etcd/);
reports(
  'a program missing in a hook',
  `test.before(missing); test.after(broken); ${one}`,
  '0 passed, 0 failed, 1 skipped',
);
reports('a program missing in CI', `test.before(missing); ${one}`, '0 passed, 1 failed', /install etcd/, inCi);
reports(
  'absent data in CI',
  `test('b', () => skip('no data')); ${one}`,
  '1 passed, 0 failed, 1 skipped',
  /no data/,
  inCi,
);

test.run();
