import assert from 'node:assert/strict';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { Roster } from '../../actors/kubernetes/roster.ts';
import { harnessed, kubeconfigOf } from './support/harness.ts';

const at = (port: number, token = 'first') => kubeconfigOf({ admin: `https://127.0.0.1:${port}` }, { token });
const tokens = ({ contexts }: Roster) =>
  Object.fromEntries([...contexts].map(([name, { user }]) => [name, user.token]));

test(
  'a folder gives a cluster for each file, and a bad file costs no other and is told of once',
  harnessed((h) => {
    h.write('eu.prod.yaml', at(1));
    h.write('us', { ...at(2), 'current-context': undefined });
    h.write('zz-copy', at(2));
    h.write('broken', 'token: [s3cret');
    for (const other of ['us~', '.hidden', 'ca.crt']) h.write(other, 'not: [yaml');
    writeFileSync(join(h.folder, 'windows.yml'), `\ufeff${JSON.stringify(at(3))}\r\n`, 'utf16le');
    const roster = new Roster({ kubeconfigDir: h.folder });
    assert.match(roster.refresh().join('\n'), /^.*broken: line \d is not valid YAML.*\n"zz-copy" is left out.*"us"\.$/);
    assert.deepEqual([Object.keys(tokens(roster)), roster.refresh()], [['eu.prod', 'us', 'windows'], []]);
    assert.throws(() => new Roster({ kubeconfigDir: join(h.folder, 'none') }), { exitStatus: 2 });
  }),
);

test(
  'a cluster outlasts a file that is half written or gone for a moment',
  harnessed((h) => {
    const file = h.write('eu', at(1));
    const roster = new Roster({ kubeconfigDir: h.folder });
    const after = (change: () => unknown) => (change(), roster.refresh(), tokens(roster));
    assert.deepEqual(
      after(() => {}),
      { eu: 'first' },
    );
    assert.deepEqual(
      after(() => h.write('eu', '')),
      { eu: 'first' },
    );
    assert.deepEqual(
      after(() => rmSync(file)),
      { eu: 'first' },
    );
    assert.deepEqual(
      after(() => h.write('eu', at(1, 'second'))),
      { eu: 'second' },
    );
    after(() => rmSync(file));
    assert.deepEqual(
      after(() => {}),
      {},
    );
  }),
);

test(
  'a mounted Secret is followed as the kubelet swaps it',
  harnessed((h) => {
    const mount = (version: string) => {
      mkdirSync(join(h.folder, `..${version}`));
      h.write(`..${version}/eu`, at(1, version));
      symlinkSync(`..${version}`, join(h.folder, '..new'));
      renameSync(join(h.folder, '..new'), join(h.folder, '..data'));
    };
    symlinkSync('..data/eu', join(h.folder, 'eu'));
    const roster = new Roster({ kubeconfigDir: h.folder });
    for (const version of ['one', 'two']) {
      mount(version);
      assert.deepEqual([roster.refresh(), tokens(roster)], [[], { eu: version }]);
    }
  }),
);

test(
  'all contexts come and go, while a chosen one stays chosen',
  harnessed((h) => {
    const [eu, us] = ['https://127.0.0.1:1', 'https://127.0.0.1:2'];
    const kubeconfig = h.write('config', kubeconfigOf({ eu }));
    const rosters = [{ allContexts: true }, {}, { clusterName: 'prod' }].map(
      (more) => new Roster({ kubeconfig, ...more }),
    );
    h.write('config', kubeconfigOf({ us, eu }, { token: 'new' }));
    for (const roster of rosters) roster.refresh();
    assert.deepEqual(rosters.map(tokens), [{ us: 'new', eu: 'new' }, { eu: 'new' }, { prod: 'new' }]);
    assert.throws(() => new Roster({ kubeconfig, context: ['eu', 'us'], clusterName: 'x' }), /names one cluster/);
  }),
);

test.run();
