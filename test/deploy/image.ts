// usage: npm run image
// Follows the Dockerfile with no container engine: each stage is a folder, and this machine stands in for the base
// image. The result then runs against a lab as the chart runs it: not as root, with only its temporary folder to write.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { program } from '../../deploy/lab/programs.ts';
import { Scope } from '../../deploy/lab/scope.ts';
import { startLab } from '../support/lab.ts';
import { machine, pool, workload } from '../support/objects.ts';

const REPOSITORY = resolve(import.meta.dirname, '../..');
const linesOf = (file) => readFileSync(join(REPOSITORY, file), 'utf8').match(/^[^#\n].*/gm);

/** Resolves to the last stage. */
function build(folder) {
  const context = join(folder, 'context');
  for (const path of linesOf('.dockerignore').flatMap((line) => /^!(.*)/.exec(line)?.[1] ?? []))
    cpSync(join(REPOSITORY, path), join(context, path), { recursive: true });
  const stages = new Map();
  let stage;
  const inStage = (path) => join(stage.root, resolve(stage.workdir, path));
  const steps = {
    ARG() {},
    CMD() {},
    FROM([, , name = 'image']) {
      stages.set(name, (stage = { root: join(folder, name), workdir: '/' }));
      mkdirSync(inStage('/usr/local/bin'), { recursive: true });
    },
    WORKDIR: ([path]) => mkdirSync(inStage((stage.workdir = path)), { recursive: true }),
    COPY(words) {
      const from = words[0].startsWith('--from=') ? stages.get(words.shift().slice('--from='.length)).root : context;
      const to = words.pop();
      for (const path of words)
        cpSync(join(from, path), inStage(to.endsWith('/') ? to + path : to), {
          recursive: true,
          verbatimSymlinks: true,
        });
    },
    RUN(words) {
      // This would change the machine itself, so Debian's package is unpacked instead.
      if (words[0] === 'apt-get') return copyFileSync(program('nats-server'), inStage('/usr/local/bin/nats-server'));
      const command = words.map((word) => (word.startsWith('/') ? inStage(word) : word)).join(' ');
      execFileSync('sh', ['-c', command], { cwd: inStage('.'), stdio: 'inherit' });
    },
    USER: ([user]) => ([stage.uid, stage.gid] = user.split(':').map(Number)),
    ENTRYPOINT: (words) => ([stage.entrypoint] = JSON.parse(words.join(' '))),
  };
  for (const line of linesOf('Dockerfile')) {
    console.log(line);
    const [step, ...words] = line.split(' ');
    steps[step](words);
  }
  return stage;
}

const scope = new Scope();
const { root, uid, gid, entrypoint } = build(scope.folder);
const tmp = join(root, 'tmp');
mkdirSync(tmp);
chmodSync(tmp, 0o1777);
chmodSync(scope.folder, 0o755);

const lab = await startLab();
try {
  await lab.load(pool(), machine('old', { drifted: true }), workload('web', ['old']));
  const mounted = (name, file) => (writeFileSync(join(root, name), readFileSync(file)), join(root, name));
  const env = {
    PATH: [join(root, 'usr/local/bin'), dirname(process.execPath), '/usr/bin'].join(':'),
    TMPDIR: tmp,
    KUBECONFIG: mounted('kubeconfig', lab.account.kubeconfig),
    EBB_CATALOG: mounted('prices', lab.catalogFile),
  };
  const options = { env, cwd: root, ...(process.getuid() === 0 && { uid, gid }) };
  const ebb = scope.spawn(entrypoint, ['run'], { ...options, stdio: 'inherit' });
  await lab.until(() => !lab.nodes.get('old'), 120_000);
  execFileSync(entrypoint, ['status'], { ...options, stdio: 'inherit' });
  ebb.kill('SIGTERM');
  assert.deepEqual(await once(ebb, 'exit'), [0, null]);
  console.log(`The image's files replaced a drifted node, as user ${options.uid ?? process.getuid()}.`);
} finally {
  await Promise.all([lab.stop(), scope.close()]);
}
